"""Hydra's override grammar, plus `a:b` and `a:b:step` for numeric settings."""

import math
import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from hydra.core.override_parser import types
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from dimsweep.config.domains import Choices, Domain, Interval, Steps
from dimsweep.config.internals import unconverted_value
from dimsweep.errors import InputError, one_line

MAX_GRID = 100_000

_NUMBER = r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"
_RANGE = re.compile(f"{_NUMBER}:{_NUMBER}(?::{_NUMBER})?")
_OVERRIDE = re.compile(r"(\+\+|\+|~)?([\w.@/$-]+)(?:=(.*))?", re.DOTALL)


@dataclass(frozen=True)
class Override:
    text: str
    prefix: str  # "", "+", "++" or "~"
    key: str
    value: str
    from_file: bool = False

    @classmethod
    def read(cls, text: str, *, from_file: bool = False) -> "Override":
        match = _OVERRIDE.fullmatch(text)
        if not match or (match[3] is None and match[1] != "~"):
            raise InputError(f"'{text}' is not a setting. Write key=value, without spaces.")
        return cls(text, match[1] or "", match[2], match[3] or "", from_file)

    def _parse(self) -> types.Override:
        return OverridesParser.create().parse_override(self.text)

    def options(self, known: list[str]) -> list[str]:
        """The options that this chooses for a config group."""
        try:
            value = self._parse().value()
        except HydraException:
            return [self.value]
        if isinstance(value, types.Glob):
            return value.filter(known)
        return [str(option) for option in self.domain(numeric=False)]

    def domain(self, *, numeric: bool, whole: bool = False, textual: bool = False) -> Domain:
        """Its values, for a setting that holds numbers, only whole ones, or only text."""
        try:
            parsed = self._parse()
        except HydraException as error:
            if numeric or self.value.startswith(("[", "{")):
                raise InputError(f"Cannot read {self.text}: {one_line(error)}.") from None
            return Choices([self.value])  # a name or path with characters that Hydra has no use for
        value: Any = unconverted_value(parsed)
        log = "log" in getattr(value, "tags", ())
        ends = (getattr(value, name, 0) for name in ("start", "stop", "end", "step"))
        if not all(abs(end) < math.inf for end in ends):  # Hydra takes inf and nan for numbers
            raise InputError(f"{self.text} needs finite numbers.")
        if isinstance(value, types.IntervalSweep):
            return self._interval(value.start or 0, value.end or 0, whole=whole, log=log)
        if isinstance(value, types.RangeSweep):
            first, stop, step = (Decimal(str(n)) for n in (value.start, value.stop, value.step))
            return self._steps(first, step, math.ceil((stop - first) / step) if step else 0, log)
        if textual and isinstance(value, int | float):
            return Choices([self.value])  # as typed: 007 is not 7
        items = value.list if isinstance(value, types.ChoiceSweep) else [value]
        parts = [self._item(item, numeric=numeric, log=log) for item in items]
        if len(parts) == 1:
            return parts[0]
        if sum(part.size for part in parts) > MAX_GRID:
            raise InputError(f"{self.text} lists too many values. Give one range instead.")
        return Choices(list({repr(item): item for part in parts for item in part}.values()))

    def _item(self, item: Any, *, numeric: bool, log: bool) -> Choices | Steps:
        match = _RANGE.fullmatch(item) if numeric and isinstance(item, str) else None
        if not match:
            return Choices([_plain(item)])
        first, last, step = Decimal(match[1]), Decimal(match[2]), Decimal(match[3] or 1)
        if last < first:
            raise InputError(f"{self.text} runs backwards. Write {match[2]}:{match[1]}.")
        if step <= 0:
            raise InputError(f"{self.text} needs a step above 0.")
        if not match[3] and (first % 1 or last % 1):
            raise InputError(f"{self.text} needs a step, as in 0.1:0.5:0.1, or use interval(a,b).")
        return self._steps(first, step, math.floor((last - first) / step) + 1, log)

    def _steps(self, first: Decimal, step: Decimal, size: int, log: bool) -> Steps:
        if size < 1:
            raise InputError(f"{self.text} holds no value. range() leaves out its end.")
        if step < 0:
            first, step = first + (size - 1) * step, -step
        if log and (step != 1 or first < 1 or first % 1):
            raise InputError(f"{self.text}: only whole numbers from 1, or interval(), can be log.")
        return Steps(first, step, size, log)

    def _interval(self, low: float, high: float, *, whole: bool, log: bool) -> Domain:
        if not low < high or (log and low <= 0):
            raise InputError(f"{self.text} must rise from its first end, above 0 if it is log.")
        if whole or isinstance(low, int):
            first = math.ceil(low)
            return self._steps(Decimal(first), Decimal(1), math.floor(high) - first + 1, log)
        return Interval(low, high, log)


def literally(key: str, text: str) -> str:
    """An override that gives a setting this very text, whatever signs it holds."""
    unresolved = re.sub(r"(\\*)\$\{", lambda match: f"{match[1] * 2}\\${{", text)
    return f"{key}={types.QuotedString(unresolved, types.Quote.single).with_quotes()}"


def _plain(item: Any) -> Any:
    if isinstance(item, types.QuotedString):
        return item.text
    if isinstance(item, list):
        return [_plain(element) for element in item]
    if isinstance(item, dict):
        return {_plain(key): _plain(element) for key, element in item.items()}
    return item
