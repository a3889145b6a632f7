"""Checks samples, and makes them a source: the one end of every way to load data."""

import unicodedata
from dataclasses import replace
from functools import partial
from operator import call
from typing import Any

import numpy as np

from dimsweep.arrays import Array
from dimsweep.data.dataset import Source
from dimsweep.data.matrix import count_missing, narrowed, row_hashes
from dimsweep.data.samples import TEST, TRAIN, VALIDATION, Samples
from dimsweep.data.tables.labels import check_classes, number_values
from dimsweep.digest import digest
from dimsweep.errors import InputError
from dimsweep.inference.cells import as_number
from dimsweep.inference.threads import in_threads
from dimsweep.wording import counted, listed

# What the fingerprint takes from the schema. Its other fields show in the values themselves.
LAYOUT = (
    *("width", "columns", "image_shape", "column_major"),
    *("text_columns", "categories", "skipped", "label_position"),
)


def build_source(name: str, samples: Samples, class_names: list[str] | None = None) -> Source:
    """`class_names` replace the labels, in their sorted order."""
    if 0 in samples.features.shape:
        raise InputError(f"{name} has no rows or no features to learn from")
    labels, classes = number_values(samples.labels)
    check_classes(labels, classes, samples.label_name)
    rows = np.flatnonzero(labels >= 0)
    unlabelled = len(labels) - len(rows)
    features = narrowed(samples.features[rows] if unlabelled else samples.features)
    missing = count_missing(features)
    source = Source(
        name=name,
        features=features,
        labels=labels[rows],
        classes=class_names or classes,
        schema=samples.schema,
        fingerprint="",
        row_numbers=rows,
        row_hashes=rows,
        groups=None if samples.groups is None else _number_groups(samples.groups[rows]),
        own_split={} if samples.sides is None else _own_split(samples.sides[rows]),
        incomplete=np.flatnonzero(missing).tolist(),
    )
    _check_training_classes(source)
    notes = [*samples.notes, *_notes(source, unlabelled, int(missing.sum()))]
    summary = "; ".join([_headline(source, samples.label_name), *notes])
    # Each is a pass over all the data, and the first cannot be shared between threads.
    passes: list[Any] = [partial(_fingerprint, source), partial(row_hashes, features)]
    fingerprint, hashes = in_threads(call, passes)
    return replace(source, fingerprint=fingerprint, row_hashes=hashes, summary=summary)


def _fingerprint(source: Source) -> str:
    layout = {name: getattr(source.schema, name) for name in LAYOUT} | {"reading": None}
    own = [source.own_split.get(side) for side in ("validation", "test")]
    matrix = source.features
    if isinstance(matrix, np.ndarray):
        values = [matrix]
    else:  # SciPy chooses the type of the indices
        values = [matrix.data, matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64)]
    rows = (*values, source.labels, source.row_numbers, source.groups)
    return digest(*rows, *own, source.classes, layout)


def _number_groups(values: Array) -> Array:
    """A row without a group is a group of its own."""
    groups, distinct = number_values(values)
    return np.where(groups < 0, len(distinct) + np.arange(len(groups)), groups)


def _own_split(sides: Array) -> dict[str, Array]:
    found = {"validation": sides == VALIDATION, "test": sides == TEST}
    return {name: np.flatnonzero(chosen) for name, chosen in found.items() if chosen.any()}


def _sides(source: Source) -> Array:
    sides = np.full(len(source.labels), TRAIN)
    for name, positions in source.own_split.items():
        sides[positions] = TEST if name == "test" else VALIDATION
    return sides


def _check_training_classes(source: Source) -> None:
    sizes = np.bincount(source.labels[_sides(source) == TRAIN], minlength=len(source.classes))
    if absent := [repr(source.classes[number]) for number in np.flatnonzero(sizes == 0)]:
        raise InputError(
            f"no training row of {source.name} has the class {listed(absent)}: "
            "add some, or remove that class from the validation and test rows"
        )


def _headline(source: Source, label_name: str | None) -> str:
    rows, width = source.features.shape
    shape = source.schema.image_shape
    images = f" ({' x '.join(map(str, shape))} images)" if shape else ""
    label = f", labels from {label_name}" if label_name else ""
    return (
        f"{source.name}: {counted(rows, 'row')}, {counted(width, 'feature')}{images}, "
        f"{counted(len(source.classes), 'class')}{label}"
    )


def _doubts(source: Source) -> list[str]:
    """What is often a slip of the pen, but may be meant, and so is not changed."""
    notes = []
    if len(lone := np.flatnonzero(np.bincount(source.labels) == 1)):
        notes.append(f"only one row of the class {listed((source.classes[n] for n in lone), 3)}")
    for texts in (source.classes, *source.schema.categories):
        first: dict[str, str] = {}
        for text in map(str, texts):
            plain = unicodedata.normalize("NFKC", text).casefold().rstrip(".")
            if (number := as_number(plain)) and np.isfinite(number):  # 1.10 beside 1.1
                plain = repr(number)
            if (other := first.setdefault(plain, text)) != text:
                notes.append(f"{other!r} and {text!r} count as different")
                break
    return notes[:3]


def _notes(source: Source, unlabelled: int, missing: int) -> list[str]:
    notes = []
    if unlabelled:
        notes.append(
            f"left out {counted(unlabelled, 'row')} without a label (empty, NA or the like)"
        )
    if missing:
        notes.append(f"{counted(missing, 'missing value')} imputed")
    if text := source.schema.text_columns:
        notes.append(f"text encoded in {listed(map(source.schema.name_of, text))}")
    notes += _doubts(source)
    if source.groups is not None:
        training = _sides(source) == TRAIN
        notes.append(counted(len(np.unique(source.groups[training])), "group"))
        if np.isin(source.groups[~training], source.groups[training]).any():
            notes.append("the data's own split cuts through groups")
    if source.own_split:
        sizes = (f"{len(rows):,} {side}" for side, rows in source.own_split.items())
        notes.append(f"its own {' and '.join(sizes)} rows")
    return notes
