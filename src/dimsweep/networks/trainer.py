"""Lightning's Trainer as a library call: no output, no files and no signal handlers."""

import logging
import re
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from pytorch_lightning import Callback, LightningModule, Trainer
from pytorch_lightning.plugins.environments import LightningEnvironment  # type: ignore[attr-defined]

BANNER_LOGGERS = ("pytorch_lightning.utilities.rank_zero", "pytorch_lightning.accelerators.cuda")
HINTS = re.compile("GPU available but not used|.*LeafSpec")


class PlacedModule(LightningModule):
    """A module whose data is on its device already, and which steps its optimiser itself."""

    def __init__(self, place: torch.device, epochs: int) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.place, self.epochs = place, epochs

    def transfer_batch_to_device(self, batch: Any, device: Any, dataloader_idx: int) -> Any:
        return batch


def fit_modules(makers: Sequence[Callable[[], PlacedModule]], lanes: int = 1) -> None:
    """Make each module and fit it, `lanes` of them at a time.

    No fit runs in the main thread. There Lightning would take over the signals, and turn SIGTERM
    into a successful exit and Ctrl-C into `SystemExit`.
    """
    cancelled = threading.Event()
    if lanes == 1 and threading.current_thread() is not threading.main_thread():
        for make in makers:
            _fit(make(), cancelled)
        return
    pool = ThreadPoolExecutor(lanes, "dimsweep-network")
    try:
        list(pool.map(lambda make: _fit(make(), cancelled), makers))
    finally:
        cancelled.set()
        pool.shutdown(cancel_futures=True)


def _fit(module: PlacedModule, cancelled: threading.Event) -> None:
    device = module.place
    with _silenced():
        trainer = Trainer(
            accelerator=device.type,
            devices=[device.index] if device.type == "cuda" else 1,
            plugins=[LightningEnvironment()],  # one process, even inside a SLURM or MPI job
            callbacks=[_Cancelling(cancelled)],
            max_epochs=module.epochs,
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        trainer.fit(module)


class _Cancelling(Callback):
    def __init__(self, cancelled: threading.Event) -> None:
        self._cancelled = cancelled

    def on_train_batch_start(self, *_: Any) -> None:
        if self._cancelled.is_set():
            raise CancelledError


@contextmanager
def _silenced() -> Iterator[None]:
    """Lightning has no switch for its banners and hints.

    Each fit takes away just what it added. `warnings.catch_warnings` would put back the whole
    list, and so undo what other threads did meanwhile.
    """
    thread = threading.get_ident()

    def is_wanted(record: logging.LogRecord) -> bool:
        return record.thread != thread or record.levelno >= logging.WARNING

    filters: Any = warnings.filters
    ignoring = ("ignore", HINTS, Warning, None, 0)
    with ExitStack() as undoing:
        filters.insert(0, ignoring)
        undoing.callback(lambda: ignoring in filters and filters.remove(ignoring))
        for logger in map(logging.getLogger, BANNER_LOGGERS):
            logger.addFilter(is_wanted)
            undoing.callback(logger.removeFilter, is_wanted)
        yield
