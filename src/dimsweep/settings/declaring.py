"""How a setting is declared."""

from collections.abc import Callable
from dataclasses import field
from typing import Any, Literal, TypeVar

Auto = Literal["auto"]  # dimsweep chooses the value
REQUIRED: Any = "???"  # as OmegaConf marks a value that must be given
Declared = TypeVar("Declared", bound=type)

SCHEMAS: dict[str, type] = {}


def setting(default: Any, meaning: str, *, alias: str | None = None) -> Any:
    """A dataclass field. `alias` is a second name that users may type for it."""
    return field(default=default, metadata={"meaning": meaning, "alias": alias})


def schema(name: str) -> Callable[[Declared], Declared]:
    """Let a YAML file take these settings, with `defaults: [/schema/<name>@_here_, _self_]`."""

    def register(settings: Declared) -> Declared:
        SCHEMAS[name] = settings
        return settings

    return register
