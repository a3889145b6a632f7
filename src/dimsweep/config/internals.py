"""All that dimsweep uses of Hydra's and OmegaConf's private parts.

Hydra's public API composes only through global state, which a caller's own Hydra app may hold.
"""

from pathlib import Path
from typing import Any

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.types import Override
from omegaconf import DictConfig, Node, ValueNode


def config_loader(folders: list[Path]) -> ConfigLoader:
    """One that looks in these folders, the first one first."""
    search_path = create_config_search_path(None)
    for folder in reversed(folders):
        search_path.prepend("dimsweep", f"file://{folder}")
    return ConfigLoaderImpl(search_path)


def child_node(section: DictConfig, name: str) -> Node | None:
    """The entry itself, which knows its type, and not its value."""
    return section._get_node(name, validate_access=False)


def unresolved_value(node: Any) -> Any:
    """Of a plain setting, as it was written: `${.k}` and not the size. None for anything else."""
    return node._value() if isinstance(node, ValueNode) else None


def unconverted_value(override: Override) -> Any:
    """With its ranges, tags and quotes, which `Override.value` would lose."""
    return override._value
