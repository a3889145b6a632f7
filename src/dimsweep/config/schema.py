"""Turns the declared settings into the typed configs that Hydra composes."""

from collections.abc import Sequence
from dataclasses import MISSING, Field, field, fields, is_dataclass, make_dataclass
from importlib import import_module
from pkgutil import iter_modules
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin

from hydra.core.config_store import ConfigStore
from omegaconf import DictConfig, OmegaConf

from dimsweep import settings
from dimsweep.settings.declaring import REQUIRED, SCHEMAS, Auto


def register_schemas() -> None:
    for module in iter_modules(settings.__path__):
        import_module(f"{settings.__name__}.{module.name}")
    for name, declared in SCHEMAS.items():
        node = _config_class(declared, is_option=name != "train")
        ConfigStore.instance().store(group="schema", name=name, node=node, provider="dimsweep")


def declaration(section: DictConfig, name: str) -> dict[str, Any]:
    """A setting's `meaning`, and the type that it has `unless_auto`. Empty if it is undeclared."""
    kind = OmegaConf.get_type(section)
    declared = getattr(kind, "__dataclass_fields__", {}).get(name)
    return dict(declared.metadata) if declared else {}


def _config_class(declared: type, *, is_option: bool) -> type:
    entries: list[tuple[str, Any, Any]] = []
    if is_option:
        entries.append(("_target_", str, field(default=REQUIRED)))
    for each in fields(declared):
        entries.append(_entry(each))
        if alias := each.metadata.get("alias"):
            meaning = {"meaning": f"another name for {each.name}"}
            entries.append(
                (alias, each.type, field(default=f"${{.{each.name}}}", metadata=meaning))
            )
    return make_dataclass(declared.__name__, entries)


def _entry(declared: Field[Any]) -> tuple[str, Any, Any]:
    kind: Any = declared.type
    if isinstance(kind, type) and is_dataclass(kind):
        section = _config_class(kind, is_option=False)
        return declared.name, section, field(default_factory=section)
    members = set(get_args(kind) if get_origin(kind) in (Union, UnionType) else [kind])
    plain = [member for member in members if member not in (NoneType, Auto)]
    metadata = dict(declared.metadata)
    if Auto in members:
        kind, metadata["unless_auto"] = Any, plain[0]
        metadata["optional"] = NoneType in members
    elif len(plain) > 1:  # OmegaConf's unions convert nothing, and cannot hold lists
        kind = Any
    elif get_origin(plain[0]) is Sequence:
        kind = list[get_args(plain[0])[0]]  # type: ignore[misc]
        kind = kind | None if NoneType in members else kind
    default = declared.default
    assert default is not MISSING
    if isinstance(default, tuple):
        return declared.name, kind, field(default_factory=lambda: list(default), metadata=metadata)
    return declared.name, kind, field(default=default, metadata=metadata)
