"""The type of every setting. Defaults, and what each means, are in `conf/`."""

from dataclasses import dataclass, field
from typing import Any

from omegaconf import MISSING

from dimsweep.config.registry import schema


@schema("train")
@dataclass
class Train:
    data: Any = field(default=MISSING)
