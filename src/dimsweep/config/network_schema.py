"""The type of every setting of a network. Defaults, and what each means, are in `conf/`."""

from dataclasses import dataclass
from typing import Any

from omegaconf import MISSING

from dimsweep.config.registry import schema


@dataclass
class Training:
    _target_: str = MISSING
    epochs: int | None = MISSING
    batch_size: int | None = MISSING
    lr: float = MISSING
    weight_decay: float = MISSING
    patience: int | None = MISSING


@dataclass
class Network(Training):
    k: int = MISSING
    width: int = MISSING
    hidden: list[int] = MISSING
    activation: str = MISSING
    code_activation: str = MISSING
    output: str = MISSING
    loss: str = MISSING
    noise: float = MISSING
    solver: str = MISSING
    schedule: str = MISSING


@schema("autoencoder")
@dataclass
class Autoencoder(Network):
    init: str = MISSING


@schema("stacked_autoencoder")
@dataclass
class StackedAutoencoder(Network):
    pretrain_epochs: int | None = MISSING


@schema("conv_autoencoder")
@dataclass
class ConvAutoencoder(Network):
    image_shape: list[int] | None = MISSING
    lr: float | None = MISSING  # type: ignore[assignment]


@schema("softmax")
@dataclass
class Softmax(Training):
    dropout: float = MISSING
    label_smoothing: float = MISSING
    class_weight: Any = MISSING
