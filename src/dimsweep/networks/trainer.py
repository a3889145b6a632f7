"""Lightning's Trainer as a library call: no output, no files and no signal handlers."""

import logging
import warnings
from typing import Any

import torch
from pytorch_lightning import LightningModule, Trainer
from pytorch_lightning.plugins.environments import LightningEnvironment  # type: ignore[attr-defined]

# Lightning has no switch for its banners and hints, and a scoped filter is not thread-safe.
for _name in ("utilities.rank_zero", "accelerators.cuda"):
    logging.getLogger(f"pytorch_lightning.{_name}").setLevel(logging.WARNING)
warnings.filterwarnings("ignore", "GPU available but not used")
warnings.filterwarnings("ignore", ".*LeafSpec", module="pytorch_lightning")


class Training(LightningModule):
    """A module that holds its data on the device and updates its own weights.

    A "batch" is just the number of the step within its epoch.
    """

    def __init__(self, place: torch.device, epochs: int, steps: int) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.place, self.epochs, self.steps = place, epochs, steps

    def configure_optimizers(self) -> Any:
        return []

    def transfer_batch_to_device(self, batch: Any, device: Any, dataloader_idx: int) -> Any:
        return batch

    def run(self) -> None:
        trainer = _EmbeddedTrainer(
            accelerator=self.place.type,
            devices=[self.place.index] if self.place.type == "cuda" else 1,
            plugins=[LightningEnvironment()],  # one process, even inside a SLURM or MPI job
            max_epochs=self.epochs,
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        try:
            trainer.fit(self, range(self.steps))
        except _Interrupted as carrier:
            raise carrier.args[0] from None
        finally:
            self.trainer = None  # the cycle would keep the data alive


class _Interrupted(Exception):
    """Carries a KeyboardInterrupt past Lightning, which would ignore SIGINT and exit."""


class _EmbeddedTrainer(Trainer):
    def _run(self, *args: Any, **kwargs: Any) -> Any:
        # Lightning's handler would turn SIGTERM into a successful exit.
        self._signal_connector.register_signal_handlers = lambda: None  # type: ignore[method-assign]
        try:
            return super()._run(*args, **kwargs)
        except KeyboardInterrupt as interrupt:
            raise _Interrupted(interrupt) from None
