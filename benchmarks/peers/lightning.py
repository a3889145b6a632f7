"""Each of dimsweep's networks as a plain Lightning module over DataLoader(TensorDataset)."""

from itertools import pairwise

import numpy as np
import torch
from pytorch_lightning import LightningModule, Trainer
from torch import Tensor, nn
from torch.utils.data import DataLoader, TensorDataset


class Plain(LightningModule):
    def __init__(self, network: nn.Module, loss: nn.Module, lr: float) -> None:
        super().__init__()
        self.network, self.loss, self.lr = network, loss, lr

    def training_step(self, batch: list[Tensor]) -> Tensor:
        return self.loss(self.network(batch[0]), batch[1])

    def configure_optimizers(self) -> dict[str, object]:
        optimizer = torch.optim.Adam(self.parameters(), lr=self.lr)
        steps = max(40, int(self.trainer.estimated_stepping_batches))
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, self.lr, steps, pct_start=0.05)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}


def fit(
    network: nn.Module, X: np.ndarray, y: np.ndarray, epochs: int, batch: int, lr: float
) -> None:
    loss = nn.CrossEntropyLoss() if y.ndim == 1 else nn.MSELoss()
    quiet = {"enable_progress_bar": False, "enable_model_summary": False, "logger": False}
    rows = DataLoader(TensorDataset(torch.from_numpy(X), torch.from_numpy(y)), batch, shuffle=True)
    Trainer(max_epochs=epochs, enable_checkpointing=False, **quiet).fit(
        Plain(network, loss, lr), rows
    )


def pretrain(encoder: nn.Sequential, decoder: nn.Sequential, X: np.ndarray, *schedule) -> None:
    """Each layer of two `dense` networks with its mirror, on the codes of the layers before it."""
    for start in range(0, len(encoder), 2):
        layer, mirror = encoder[start : start + 2], decoder[len(decoder) - 1 - start :][:2]
        fit(nn.Sequential(layer, mirror), X, X, *schedule)
        X = apply(layer, X)


def dense(widths: list[int], unit: type[nn.Module]) -> nn.Sequential:
    """The last layer is linear."""
    return nn.Sequential(
        *(part for pair in pairwise(widths) for part in (nn.Linear(*pair), unit()))
    )[:-1]


def convolutional(image: tuple[int, ...], k: int) -> nn.Sequential:
    """For images whose sides are multiples of four. It takes and gives flat rows."""
    height, width, channels = (*image, 1)[:3]
    inner = (64, height // 4, width // 4)
    return nn.Sequential(
        *(nn.Unflatten(1, (channels, height, width)), nn.Conv2d(channels, 32, 3, padding=1)),
        *(nn.MaxPool2d(2), nn.ReLU(), nn.Conv2d(32, 64, 3, padding=1), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Flatten(), nn.Linear(np.prod(inner), k), nn.Linear(k, np.prod(inner)), nn.ReLU()),
        *(
            nn.Unflatten(1, inner),
            nn.Conv2d(64, 4 * 32, 3, padding=1),
            nn.PixelShuffle(2),
            nn.ReLU(),
        ),
        *(nn.Conv2d(32, 4 * channels, 3, padding=1), nn.PixelShuffle(2), nn.Flatten()),
    )


@torch.no_grad()
def apply(network: nn.Module, X: np.ndarray) -> np.ndarray:
    return network(torch.from_numpy(X)).numpy()
