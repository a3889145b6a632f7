"""Checks samples, and makes them a source: the one end of every way to load data."""

from dataclasses import replace
from functools import partial
from itertools import combinations
from operator import call
from typing import Any

import numpy as np

from dimsweep.arrays import Array
from dimsweep.data import remarks
from dimsweep.data.dataset import Source
from dimsweep.data.matrix import count_missing, narrowed, row_hashes
from dimsweep.data.samples import TEST, VALIDATION, Samples
from dimsweep.data.splits.units import find_units
from dimsweep.data.tables.labels import check_classes, number_values
from dimsweep.digest import digest
from dimsweep.errors import InputError
from dimsweep.inference.cells import as_text
from dimsweep.inference.inputs import as_csr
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
    features = narrowed(samples.features[rows] if len(rows) < len(labels) else samples.features)
    if not isinstance(features, np.ndarray):
        features = as_csr(features)
    missing = count_missing(features)
    source = Source(
        name=name,
        features=features,
        labels=labels[rows],
        classes=class_names or classes,
        schema=samples.schema,
        fingerprint="",
        row_numbers=_row_numbers(samples)[rows],
        groups=None if samples.groups is None else _number_groups(samples.groups[rows]),
        own_split={} if samples.sides is None else _own_split(samples.sides[rows]),
        incomplete=np.flatnonzero(missing).tolist(),
    )
    _check_training_classes(source)
    if source.groups is not None and samples.groups is not None:
        _check_groups_apart(source, source.groups, samples.groups[rows])
    # Each is a pass over all the data, and the first cannot be shared between threads.
    passes: list[Any] = [partial(_fingerprint, source), partial(row_hashes, features)]
    fingerprint, hashes = in_threads(call, passes)
    units = find_units(features, hashes, source.groups, source.own_split.get("test"))
    source = replace(source, fingerprint=fingerprint, units=units)
    notes = [remarks.headline(source, samples.label_name), *samples.notes]
    if unlabelled := len(labels) - len(rows) - samples.left_out:
        notes.append(f"left out {counted(unlabelled, 'row')} without a label")
    summary = "; ".join([*notes, *remarks.notes(source, missing)])
    return replace(source, summary=summary, cautions=samples.cautions + remarks.cautions(source))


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


def _row_numbers(samples: Samples) -> Array:
    """Rows from a second file are numbered after all those of the first."""
    drawn, total = samples.drawn or (np.arange(0), 0)
    return np.concatenate([drawn, total + np.arange(len(samples.labels) - len(drawn))])


def _number_groups(values: Array) -> Array:
    """A row without a group is a group of its own."""
    groups, distinct = number_values(values)
    return np.where(groups < 0, len(distinct) + np.arange(len(groups)), groups)


def _own_split(sides: Array) -> dict[str, Array]:
    found = {"validation": sides == VALIDATION, "test": sides == TEST}
    return {name: np.flatnonzero(chosen) for name, chosen in found.items() if chosen.any()}


def _check_training_classes(source: Source) -> None:
    sizes = np.bincount(source.labels[source.training_rows], minlength=len(source.classes))
    if absent := [repr(source.classes[number]) for number in np.flatnonzero(sizes == 0)]:
        raise InputError(
            f"no training row of {source.name} has the class {listed(absent)}: "
            "add some, or remove that class from the validation and test rows"
        )


def _check_groups_apart(source: Source, groups: Array, names: Array) -> None:
    """`names` are the rows' groups as the user wrote them."""
    sides = {"training": source.training_rows, **source.own_split}
    for (first, these), (second, those) in combinations(sides.items(), 2):
        shared = those[np.isin(groups[those], groups[these])]
        if found := dict.fromkeys(map(as_text, names[shared].tolist())):
            raise InputError(
                f"the {first} and {second} rows of {source.name} share "
                f"{counted(len(found), 'group')} ({listed(found, 5)}), so a model could score by "
                "recognising them: keep each group on one side, or leave out data.group if the "
                "same subjects are what you will predict"
            )
