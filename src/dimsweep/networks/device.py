"""Where networks train, and how data gets there."""

import re

import numpy as np
import psutil
import torch

from dimsweep.arrays import Array
from dimsweep.errors import InputError


def resolve(name: str) -> torch.device:
    """Turn "auto", "cpu", "cuda" or "cuda:N" into a device that exists."""
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", name):
        raise InputError(f"device={name} is unknown. Use auto, cpu, cuda or cuda:N.")
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    index, found = int(name.partition(":")[2] or 0), torch.cuda.device_count()
    if index >= found:
        raise InputError(
            f"device={name} needs a CUDA GPU, but torch {torch.__version__} sees {found}. "
            "Use device=cpu or device=auto."
        )
    return torch.device("cuda", index)


def free_bytes(device: torch.device) -> int:
    if device.type == "cuda":
        return torch.cuda.mem_get_info(device)[0]
    return psutil.virtual_memory().available


def place(array: Array, device: torch.device) -> torch.Tensor:
    """On a CPU the tensor shares the array's memory, so it must not be written to."""
    # Unlike from_numpy, DLPack takes a read-only array without a warning.
    return torch.from_dlpack(np.ascontiguousarray(array)).to(device)  # type: ignore[attr-defined]
