"""Where networks train, and how data gets there."""

import os
import re
from dataclasses import dataclass

import numpy as np
import torch

from dimsweep.arrays import Array
from dimsweep.data.memory import free_bytes
from dimsweep.errors import InputError

WORKER_VARIABLE = "DIMSWEEP_WORKER"  # "i/n" in the i-th of n workers on one machine, from 0


@dataclass(frozen=True)
class Placement:
    device: torch.device
    reason: str
    sharers: int = 1  # the workers that use this device, this one included

    def __str__(self) -> str:
        return f"{self.device} ({self.reason})"

    def free_bytes(self) -> int:
        """This worker's share of the device's free memory."""
        if self.device.type == "cuda":
            return torch.cuda.mem_get_info(self.device)[0] // self.sharers
        return free_bytes() // self.sharers


def resolve(name: str) -> Placement:
    """Turn "auto", "cpu", "cuda" or "cuda:N" into a device that works, and say why it is that one.

    Raises InputError if a GPU was asked for and none can run a kernel.
    """
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", name):
        raise InputError(f"device={name} is unknown. Use auto, cpu, cuda or cuda:N.")
    worker, workers = map(int, os.environ.get(WORKER_VARIABLE, "0/1").split("/"))
    if name == "cpu":
        return Placement(torch.device("cpu"), "device=cpu", workers)
    try:
        return _working_card(name, worker, workers)
    except _NoCard as obstacle:
        if name == "auto":
            return Placement(torch.device("cpu"), str(obstacle), workers)
        raise InputError(
            f"device={name} needs a CUDA GPU, but {obstacle}. Use device=cpu or device=auto."
        ) from None


def place(array: Array, device: torch.device) -> torch.Tensor:
    """On a CPU the tensor shares the array's memory, so it must not be written to."""
    # Unlike from_numpy, DLPack takes a read-only array without a warning.
    return torch.from_dlpack(np.ascontiguousarray(array)).to(device)  # type: ignore[attr-defined]


class _NoCard(Exception):
    """No GPU can be used. The message says why."""


def _working_card(name: str, worker: int, workers: int) -> Placement:
    if not torch.cuda.is_available():
        raise _NoCard(_why_unavailable())
    count = torch.cuda.device_count()
    _, _, given = name.partition(":")
    if given and int(given) >= count:
        raise _NoCard(f"torch {torch.__version__} sees {count}")
    asked = [int(given)] if given else range(count)
    # Workers take the cards in turn. A card that fails is passed over, in the same way by all.
    turns = [asked[(worker + later) % len(asked)] for later in range(len(asked))]
    faults = []
    for index in turns:
        device = torch.device("cuda", index)
        try:
            try_kernel(device)
        except (RuntimeError, torch.cuda.DeferredCudaCallError) as error:
            faults.append(f"{device} failed a test kernel: {_first_sentence(error)}")
            continue
        peers = range(worker % len(asked), workers, len(asked))
        reason = f"{torch.cuda.get_device_name(device)} ran a test kernel"
        return Placement(device, reason, workers if faults else max(1, len(peers)))
    raise _NoCard(faults[0])


def try_kernel(device: torch.device) -> None:
    """Raise RuntimeError on a card that this torch lists, but was built without kernels for."""
    torch.ones(1, device=device).add_(1).item()


def _why_unavailable() -> str:
    if not torch.backends.cuda.is_built():
        return f"torch {torch.__version__} was built without CUDA"
    try:
        torch.cuda.init()
    except RuntimeError as error:  # only this tells an old driver from a missing one
        return f"CUDA did not start: {_first_sentence(error)}"
    return f"torch {torch.__version__} sees no GPU"


def _first_sentence(error: Exception) -> str:
    return re.split(r"\.\s|\.$|\n", str(error).strip())[0]
