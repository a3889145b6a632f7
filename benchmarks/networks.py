"""Autoencoders on Fashion-MNIST, beside Lightning with DataLoader(TensorDataset).

    python -m benchmarks.networks [--device cuda] [--epochs 20]

Both sides train the same layers with the same optimiser, schedule and batch size, and compute a
validation loss after every epoch. The loss printed is the validation MSE of pixels in 0..1.
"""

import argparse
import json
from dataclasses import dataclass
from itertools import product
from time import perf_counter

import numpy as np
import torch
from pytorch_lightning import LightningModule, Trainer
from torch import Tensor, nn
from torch.utils.data import DataLoader, TensorDataset

from dimsweep.arrays import Array
from dimsweep.data.builtin.fashion_mnist import load_fashion_mnist
from dimsweep.data.splits.split import split_rows
from dimsweep.estimator import Context
from dimsweep.networks.device import resolve
from dimsweep.networks.learner import Recipe
from dimsweep.reducers.autoencoders.dense import Autoencoder

BATCH_SIZE = 256
UNITS = {"relu": nn.ReLU, "tanh": nn.Tanh, "gelu": nn.GELU, "elu": nn.ELU, "linear": nn.Identity}
ONE = [(32, "relu")]
SIXTEEN = list(product([8, 16, 32, 64], ["relu", "tanh", "gelu", "elu"]))


@dataclass(frozen=True)
class Images:
    train: Array  # pixels in 0..1
    validation: Array
    mean: Array
    deviation: Array

    @classmethod
    def load(cls) -> "Images":
        source = load_fashion_mnist()
        (split,) = split_rows(source, validation=0.1, test=0.2, seed=0)
        pixels = source.features / np.float32(255)
        train = pixels[split.train]
        return cls(train, pixels[split.validation], train.mean(axis=0), train.std(axis=0))

    def standardised(self, pixels: Array) -> Array:
        return (pixels - self.mean) / self.deviation


class PlainAutoencoder(LightningModule):
    def __init__(self, features: int, width: int, activation: str, lr: float) -> None:
        super().__init__()
        self.encoder = nn.Sequential(nn.Linear(features, width), UNITS[activation]())
        self.decoder = nn.Sequential(nn.Linear(width, features), nn.Sigmoid())
        self.lr = lr

    def training_step(self, batch: list[Tensor]) -> Tensor:
        inputs, pixels = batch
        return nn.functional.mse_loss(self.decoder(self.encoder(inputs)), pixels)

    def validation_step(self, batch: list[Tensor]) -> None:
        self.log("validation_loss", self.training_step(batch))

    def configure_optimizers(self) -> dict[str, object]:
        optimizer = torch.optim.Adam(self.parameters(), lr=self.lr)
        steps = int(self.trainer.estimated_stepping_batches)
        shares = Recipe(1, BATCH_SIZE, lr=1.0, patience=None).rates(0, steps).tolist()
        schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: shares[step % steps])
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}


def train_plain(
    train: TensorDataset,
    validation: TensorDataset,
    width: int = 32,
    activation: str = "relu",
    *,
    epochs: int = 20,
    lr: float = Autoencoder.lr,
    device: str = "cpu",
) -> tuple[PlainAutoencoder, float]:
    """Train on (input, pixels in 0..1) pairs. Return the network and its last validation loss."""
    torch.manual_seed(0)
    place = resolve(device).device
    network = PlainAutoencoder(train.tensors[0].shape[1], width, activation, lr)
    trainer = Trainer(
        accelerator=place.type,
        devices=[place.index] if place.type == "cuda" else 1,
        max_epochs=epochs,
        num_sanity_val_steps=0,
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
    trainer.fit(
        network, DataLoader(train, BATCH_SIZE, shuffle=True), DataLoader(validation, BATCH_SIZE)
    )
    return network, float(trainer.callback_metrics["validation_loss"])


def time_plain(
    images: Images, networks: list[tuple[int, str]], epochs: int, device: str
) -> tuple[float, list[float]]:
    """Seconds for all the networks, and each one's loss."""
    datasets = [
        TensorDataset(torch.tensor(images.standardised(pixels)), torch.tensor(pixels))
        for pixels in (images.train, images.validation)
    ]
    started = perf_counter()
    losses = [train_plain(*datasets, *each, epochs=epochs, device=device)[1] for each in networks]
    return perf_counter() - started, losses


def time_dimsweep(
    images: Images, networks: list[tuple[int, str]], epochs: int, device: str
) -> tuple[float, list[float]]:
    """Seconds for all the networks, and each one's loss."""
    train, validation = images.standardised(images.train), images.standardised(images.validation)
    bounds = images.standardised(np.float32(0)), images.standardised(np.float32(1))
    context = Context(
        validation=validation, target_range=bounds, image_shape=(28, 28), device=device
    )
    reducers = [
        Autoencoder(k=k, activation=name, epochs=epochs, patience=epochs, batch_size=BATCH_SIZE)
        for k, name in networks
    ]
    started = perf_counter()
    Autoencoder.fit_together(reducers, train, context)
    seconds = perf_counter() - started
    errors = (each.inverse_transform(each.transform(validation)) - validation for each in reducers)
    return seconds, [float(np.mean((error * images.deviation) ** 2)) for error in errors]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", default="cpu", help="cpu, cuda or cuda:N")
    parser.add_argument("--epochs", type=int, default=20)
    parser.add_argument("--plain", action="store_true", help="only one plain network, as JSON")
    options = parser.parse_args()
    images, sides = Images.load(), {"dimsweep": time_dimsweep, "Lightning": time_plain}
    if options.plain:
        time_plain(images, ONE, 1, options.device)  # its late imports are not timed either
        seconds, (loss,) = time_plain(images, ONE, options.epochs, options.device)
        print(json.dumps([seconds, loss]))
        return
    for measure in sides.values():
        measure(images, ONE, 1, options.device)  # pays for late imports and the device's start
    print(f"{resolve(options.device)}, {torch.get_num_threads()} threads, {options.epochs} epochs")
    for networks in (ONE, SIXTEEN):
        seconds = []
        for name, measure in sides.items():
            taken, losses = measure(images, networks, options.epochs, options.device)
            seconds.append(taken)
            print(f"{len(networks):2} x {name:9} {taken:7.1f} s, mean loss {np.mean(losses):.5f}")
        print(f"     {seconds[1] / seconds[0]:.1f} times as fast", flush=True)


if __name__ == "__main__":
    main()
