"""One choice of data, reducer and classifier, with the settings that apply to it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from itertools import product
from math import prod
from typing import Any

from omegaconf import DictConfig, OmegaConf, flag_override, nodes, open_dict
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException, ValidationError

from dimsweep.config.domains import Choices, Domain
from dimsweep.config.internals import child_node, unresolved_value
from dimsweep.config.overrides import Override
from dimsweep.config.schema import declaration
from dimsweep.errors import InputError, one_line
from dimsweep.settings.sweep import SweepSettings

SWEEP_KEYS = tuple(setting.name for setting in fields(SweepSettings))
REPEAT_KEYS = ("data.seed", "seed")
CODE_SIZE, CODE_BITS = "reducer.k", "code_bits"
# The axes that `auto` opens, each with the value to start from. The sweep chooses the others.
AUTOMATIC_AXES: dict[str, list[int]] = {CODE_SIZE: [1], CODE_BITS: [32, 16, 8, 4, 2, 1]}
CODE_SIZE_ALIAS = "${.k}"
_NODES: dict[type, Any] = {int: nodes.IntegerNode, float: nodes.FloatNode, bool: nodes.BooleanNode}
_KINDS = {
    nodes.IntegerNode: "a whole number",
    nodes.FloatNode: "a number",
    nodes.BooleanNode: "true or false",
    nodes.StringNode: "text",
}


@dataclass(frozen=True)
class Axis:
    override: Override
    domain: Domain


@dataclass(eq=False)
class Branch:
    arm: str
    options: dict[str, str]  # config group -> option
    config: DictConfig
    axes: dict[str, Axis] = field(default_factory=dict)
    repeats: dict[str, Axis] = field(default_factory=dict)  # swept seeds
    automatic: set[str] = field(default_factory=set)  # the axes whose values the sweep chooses
    is_optional: bool = False  # a sweep file offers its reducer, if it suits the data

    @property
    def size(self) -> float:
        """How many settings it holds."""
        return prod(axis.domain.size for axis in self.axes.values())

    def settings(self) -> Iterator[dict[str, Any]]:
        """Each combination of values. An automatic axis has only its first."""
        firsts = {key: self.axes[key].domain.probes()[0] for key in self.automatic}
        given = {key: axis for key, axis in self.axes.items() if key not in firsts}
        return (values | firsts for values in _combinations(given))

    def ends(self) -> list[dict[str, Any]]:
        """Settings that can all be fitted only if every setting can."""
        probes = {key: axis.domain.probes() for key, axis in self.axes.items()}
        first = {key: values[0] for key, values in probes.items()}
        given = (key for key in probes if key not in self.automatic)
        return [first, *(first | {key: value} for key in given for value in probes[key][1:])]

    def bound(self, key: str, domain: Domain) -> None:
        """Give an automatic axis the values that it may take on this data."""
        self.axes[key] = Axis(self.axes[key].override, domain)

    def repetitions(self) -> Iterator[dict[str, Any]]:
        return _combinations(self.repeats)

    def node(self, key: str) -> Any:
        """The config's entry for a dotted key, or None."""
        found: Any = self.config
        for part in key.split("."):
            if not isinstance(found, DictConfig):
                return None
            found = child_node(found, part)
        return found

    def target(self, key: str) -> str:
        """`reducer.k` for its aliases, such as `reducer.width`; otherwise the key itself."""
        is_alias = unresolved_value(self.node(key)) == CODE_SIZE_ALIAS
        return re.sub(r"[^.]+$", "k", key) if is_alias else key

    def apply(self, override: Override) -> None:
        key = self.target(override.key)
        if override.prefix == "~":
            self._delete(key)
            return
        if key in AUTOMATIC_AXES and override.value == "auto":
            self._set(key, AUTOMATIC_AXES[key][0], override.text)
            self.axes[key] = Axis(override, Choices(AUTOMATIC_AXES[key]))
            self.automatic.add(key)
            return
        domain = self._domain(override, key)
        for value in reversed(domain.probes()):
            self._set(key, value, override.text)
        if domain.size == 1:
            return
        if key.split(".")[0] in SWEEP_KEYS:
            raise InputError(
                f"{override.text}: {key} describes the whole sweep; give it one value."
            )
        (self.repeats if key in REPEAT_KEYS else self.axes)[key] = Axis(override, domain)

    def _domain(self, override: Override, key: str) -> Domain:
        node = self._typed_node(key)
        textual = isinstance(node, nodes.StringNode)
        numeric = isinstance(node, nodes.IntegerNode | nodes.FloatNode) or (
            key.startswith(("reducer.", "classifier.")) and not textual
        )
        whole = isinstance(node, nodes.IntegerNode)
        domain = override.domain(numeric=numeric, whole=whole, textual=textual)
        if key == "search.metric" and domain.size > 1:  # two objectives, not a sweep over two
            return Choices([list(domain)])
        return domain

    def declared(self, key: str) -> dict[str, Any]:
        parent, _, leaf = key.rpartition(".")
        section = self.node(parent) if parent else self.config
        return declaration(section, leaf) if isinstance(section, DictConfig) else {}

    def _typed_node(self, key: str) -> Any:
        """The setting's node; or, if it may also be `auto`, one of its other type."""
        declared = self.declared(key)
        if "unless_auto" not in declared:
            return self.node(key)
        return _NODES[declared["unless_auto"]](0, is_optional=declared["optional"])

    def _delete(self, key: str) -> None:
        parent, _, leaf = key.rpartition(".")
        container = self.node(parent) if parent else self.config
        if parent not in ("reducer", "classifier") and OmegaConf.get_type(container) is not dict:
            raise InputError(f"~{key}: this setting cannot be removed; give it a value.")
        with open_dict(container):
            del container[leaf]

    def _set(self, key: str, value: Any, text: str) -> None:
        try:
            if value != "auto" and "unless_auto" in self.declared(key):
                value = self._typed_node(key).validate_and_convert(value)
            with flag_override(self.config, "struct", False):
                OmegaConf.update(self.config, key, value, merge=False, force_add=True)
        except ValidationError as error:
            kind = _KINDS.get(type(self._typed_node(key)))
            cause = f"{key} must be {kind}" if kind else one_line(error)
            raise InputError(f"{text}: {cause}.") from None
        except OmegaConfBaseException as error:
            raise InputError(f"{text}: {one_line(error)}") from None

    def resolve(self, values: dict[str, Any]) -> dict[str, Any]:
        """The config as plain data, with a value for each axis. Other values apply just once."""
        once = {
            key: OmegaConf.select(self.config, key)
            for key in values.keys() - self.axes.keys() - self.repeats.keys()
        }
        for key, value in values.items():
            self._set(key, value, f"{key}={value}")
        try:
            plain: Any = OmegaConf.to_container(self.config, resolve=True, throw_on_missing=True)
        except MissingMandatoryValue as error:
            raise InputError(f"{error.full_key} needs a value. Add {error.full_key}=...") from None
        except OmegaConfBaseException as error:
            raise InputError(f"{error.full_key}: {one_line(error)}") from None
        finally:
            for key, value in once.items():
                self._set(key, value, key)
        return dict(plain)


def _combinations(axes: dict[str, Axis]) -> Iterator[dict[str, Any]]:
    for values in product(*(axis.domain for axis in axes.values())):
        yield dict(zip(axes, values, strict=True))


def flatten(config: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested settings under their dotted keys."""
    flat = {}
    for key, value in config.items():
        if isinstance(value, dict) and value:
            flat.update(flatten(value, f"{prefix}{key}."))
        else:
            flat[f"{prefix}{key}"] = value
    return flat
