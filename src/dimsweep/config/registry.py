"""Registers dataclasses with Hydra, so that a YAML file can name one in its defaults list."""

from collections.abc import Callable
from typing import TypeVar

from hydra.core.config_store import ConfigStore

T = TypeVar("T", bound=type)


def schema(name: str) -> Callable[[T], T]:
    """A file takes these types with `defaults: [/schema/<name>@_here_, _self_]`."""

    def register(node: T) -> T:
        ConfigStore.instance().store(group="schema", name=name, node=node, provider="dimsweep")
        return node

    return register
