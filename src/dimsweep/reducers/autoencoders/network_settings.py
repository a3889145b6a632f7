"""Checks and automatic values for the settings that all networks have."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from dimsweep.errors import InputError


@dataclass(frozen=True)
class Effort:
    """What an automatic schedule aims at."""

    steps: int = 4200  # 20 epochs of Fashion-MNIST
    batches: int = 32  # batches are doubled from 32 rows until an epoch has fewer than this
    largest_batch: int = 256
    least_epochs: int = 10
    most_epochs: int = 200


def check_choice(key: str, value: Any, choices: Collection[str]) -> None:
    if value not in choices:
        raise InputError(f"{key}={value} is unknown. Choose from {', '.join(choices)}.")


def check_count(key: str, value: Any, least: int = 1) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{key}={value} must be a whole number of at least {least}.")


def check_amount(key: str, value: float, below: float = math.inf) -> None:
    if not 0 <= value < below:
        limit = "finite" if below == math.inf else f"below {below:g}"
        raise InputError(f"{key}={value} must be at least 0 and {limit}.")


def settle_schedule(group: str, settings: Any, rows: int, effort: Effort) -> dict[str, int]:
    """Check the training settings of an estimator, and choose those that it leaves open.

    Few rows get smaller batches and more epochs, so that they too see about `effort.steps`.
    """
    for name in ("epochs", "batch_size", "patience"):
        if (value := getattr(settings, name)) is not None:
            check_count(f"{group}.{name}", value)
    if not 0 < settings.lr < math.inf:
        raise InputError(f"{group}.lr={settings.lr} must be above 0 and finite.")
    check_amount(f"{group}.weight_decay", settings.weight_decay)
    doubled = max(32, 1 << (rows // effort.batches).bit_length())
    batch_size = settings.batch_size or min(doubled, effort.largest_batch)
    suited = round(effort.steps / math.ceil(rows / batch_size))
    epochs = settings.epochs or min(max(suited, effort.least_epochs), effort.most_epochs)
    # The validation loss often stalls until the falling learning rate lets it drop again.
    patience = settings.patience or max(5, epochs // 2)
    return {"epochs": epochs, "batch_size": batch_size, "patience": patience}
