"""Turns a user's labels into class numbers, and refuses what cannot be classes."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from dimsweep.arrays import Array
from dimsweep.data.tables.patterns import found_in
from dimsweep.errors import InputError
from dimsweep.inference.cells import MISSING_MARKS, TRUTH_VALUES, as_number, as_text, distinct_texts
from dimsweep.wording import counted, listed

if TYPE_CHECKING:
    from dimsweep.data.reading import Reading

DASHES = {"-", "--", "\N{EN DASH}", "."}


@dataclass(frozen=True, eq=False)
class ClassCells:
    values: Array  # (rows,) None where a label is missing
    marks: Collection[str]  # what counted as missing
    gaps: Counter[str]  # how often each of those was found

    @property
    def notes(self) -> list[str]:
        if not self.gaps:
            return []
        rows = counted(self.gaps.total(), "row")
        return [f"left out {rows} whose label is {listed(self.gaps)} (data.missing=[] keeps them)"]

    @property
    def cautions(self) -> list[str]:
        """So many of one mark may well be a class, as NA is North America."""
        if self.marks is not MISSING_MARKS or self.gaps.total() < 0.05 * len(self.values):
            return []
        return [
            f"The {self.gaps.total():,} rows whose label is {listed(self.gaps)} were left out as "
            "unlabelled. If that is a class, set data.missing=[]."
        ]


def class_cells(
    values: Array, marks: Collection[str], reading: "Reading", *, training: bool = False
) -> ClassCells:
    """What `data.label_pattern` finds in the values, with None in place of `marks`."""
    present, gaps = without_marks(values, marks)
    if training and gaps and reading.missing is not None and len(number_values(present)[1]) < 2:
        # Then 0, say, marks gaps among the features, and is one of two classes.
        present, marks, gaps = values, set(marks) - set(gaps), Counter()
    if reading.label_pattern is not None:
        present = found_in(present, reading.label_pattern, "label_pattern")
    return ClassCells(present, marks, gaps)


def without_marks(values: Array, marks: Collection[str]) -> tuple[Array, Counter[str]]:
    """The values with None in place of `marks`, and how often each of those was found."""
    if not marks or (values.dtype.kind in "biuf" and marks is MISSING_MARKS):
        return values, Counter()
    codes, texts = distinct_texts(values)
    marked = np.array([text in marks for text in texts])[codes]
    if not marked.any():
        return values, Counter()
    gaps = Counter(str(texts[code]) for code in codes[marked].tolist())
    return np.where(marked, np.array(None), values), gaps


def number_values(values: Array) -> tuple[Array, list[Any]]:
    """Return each row's position among the sorted distinct values (-1 if missing), and those."""
    if values.dtype.kind not in "biuf":
        codes, texts = distinct_texts(values)
        typed = _typed(texts)
        distinct = sorted({value for value in typed if value is not None})
        positions = {value: position for position, value in enumerate(distinct)}
        return np.array([positions.get(value, -1) for value in typed])[codes], distinct
    present = np.isfinite(values)
    found = np.unique(values[present])
    numbers = np.where(present, np.searchsorted(found, values), -1)
    whole = values.dtype.kind == "f" and bool((found % 1 == 0).all())
    return numbers, [int(value) for value in found] if whole else found.tolist()


def own_labels(values: Array) -> Array | None:
    """Plain numbers or clean text, with None for a missing label; None if all are missing."""
    if values.dtype.kind in "biuf":
        codes, distinct = number_values(values)
        cells = [*distinct, None]
    else:
        codes, cells = distinct_texts(values)
    return np.array(cells, dtype=object)[codes] if set(cells) - {None} else None


def as_classes(values: Array, classes: list[Any]) -> Array:
    """Later labels as the classes that they name: by their text, or else by their value.

    One that names no class keeps its text, and a missing one is None.
    """
    by_text = {as_text(name): name for name in classes}
    by_value: dict[float | None, list[Any]] = {}
    for text, name in by_text.items():
        by_value.setdefault(as_number(text), []).append(name)
    numeric = not any(isinstance(name, str) for name in classes)

    def match(text: str | None) -> Any:
        if text in by_text:
            return by_text[text]
        number = as_number(text)
        if number is None:
            return text
        if not np.isfinite(number):
            return None if numeric else text
        named = by_value.get(number, [])
        return named[0] if len(named) == 1 else text

    codes, texts = distinct_texts(values)
    return np.array([*map(match, texts)], dtype=object)[codes]


def why_not_classes(numbers: Array, distinct: list[Any]) -> str | None:
    """The reason why numbered values cannot be the label, if there is one."""
    sizes = np.bincount(numbers[numbers >= 0])
    rows, count = int(sizes.sum()), len(distinct)
    if count < 2:
        return f"has the single value {distinct[0]!r}" if count else "is empty"
    found = f"{counted(count, 'different value')} in {counted(rows, 'row')}"
    if isinstance(distinct[0], float) and (count > 20 or rows < 3 * count):
        return f"is continuous ({found}), and dimsweep does not do regression"
    if count == rows or (count > 10 and count > 0.9 * rows):
        return f"is a row number, an ID or a continuous target ({found})"
    # Class numbers leave few gaps. Prices and counts leave many, and many occur only once.
    scattered = isinstance(distinct[0], int) and distinct[-1] - distinct[0] > 1.2 * count
    if scattered and count > 30 and (sizes == 1).mean() > 0.25:
        return f"is continuous ({found}), and dimsweep does not do regression"
    return None


def check_classes(numbers: Array, distinct: list[Any], name: str | None) -> None:
    if reason := why_not_classes(numbers, distinct):
        subject = f"the label {name!r}" if name else "the label"
        raise InputError(f"{subject} {reason}: give a label that holds two or more classes")


def _are_codes(texts: set[str]) -> bool:
    """Whether these are codes, such as 007 or 1.10 beside 1.1, rather than amounts."""
    padded = any(text[0] == "0" and text[1:2].isdigit() for text in texts)
    fractions = [number for number in map(as_number, texts) if number and number % 1 > 0]
    return padded or len(set(fractions)) < len(fractions)


def _typed(texts: list[str | None]) -> list[Any]:
    """Numbers or truth values if that is all there is, so that every format gives one answer."""
    present = {text for text in texts if text is not None}
    if all(text.lower() in TRUTH_VALUES for text in present):
        return [None if text is None else text.lower() == "true" for text in texts]
    # Beside class numbers a dash means no label. Beside "+", or alone, it is a class.
    dashes = present & DASHES if len(present - DASHES) > 1 else set()
    numbers = {text: as_number(text) for text in present - dashes}
    finite = [number for number in numbers.values() if number is not None and np.isfinite(number)]
    if len(finite) < len(numbers) or _are_codes(present) or max(map(abs, finite)) > 2**53:
        return texts
    kind = int if all(number.is_integer() for number in finite) else float
    return [kind(numbers[text] or 0) if text in numbers else None for text in texts]
