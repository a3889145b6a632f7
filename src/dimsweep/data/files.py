"""Loads a user's own file or folder, with its labels and test rows if those lie in others."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from dimsweep.data.array_names import names_labels
from dimsweep.data.array_samples import as_groups, as_labels
from dimsweep.data.dataset import Source
from dimsweep.data.formats import read
from dimsweep.data.label_file import LabelFile
from dimsweep.data.reading import Content, Reading
from dimsweep.data.samples import Samples, Unseen
from dimsweep.data.sampling import read_samples
from dimsweep.data.source import build_source
from dimsweep.data.unseen import read_unseen
from dimsweep.data.variables import Variables
from dimsweep.errors import InputError
from dimsweep.wording import listed


def load_file(
    path: str | Path,
    test_path: str | Path | None = None,
    labels_path: str | Path | None = None,
    test_labels_path: str | Path | None = None,
    **settings: Any,
) -> Source:
    """`settings` are the fields of `Reading`."""
    if test_labels_path is not None and test_path is None:
        raise InputError("data.test_labels_path needs data.test_path: name the test rows too")
    path, given = Path(path).expanduser(), Reading(**settings)
    reading = _with_labels(given, labels_path)
    samples = read_samples(path, reading)
    if reading.labels is not None:
        samples = replace(samples, notes=samples.notes + reading.labels.notes)
    if test_path is not None:
        if test_labels_path is not None:
            reading = _with_labels(given, test_labels_path)
        test = _read_test(Path(test_path).expanduser(), samples, reading, bool(test_labels_path))
        if test.labels is None:
            raise InputError(
                f"{test_path} has no labels: name a file of them with data.test_labels_path, or "
                "leave out data.test_path and give it to `dimsweep predict` after the sweep"
            )
        samples = samples.with_test_rows(test.data, test.labels, test.groups)
        notes = [f"in the test rows, {note}" for note in test.notes]
        samples = replace(samples, notes=samples.notes + notes)
    return build_source(path.absolute().name, samples)


def _with_labels(reading: Reading, path: str | Path | None) -> Reading:
    """`data.label` is spent on the file of labels, and so is `data.group` if it is there."""
    if path is None:
        return reading
    path = Path(path).expanduser()
    # One file often has a header where the other has none, so only a stated header carries over.
    header = reading.header or None
    content = read(path, Reading(encoding=reading.encoding, label=reading.label, header=header))
    if isinstance(content, Variables):
        file = _label_array(content, reading, path.name)
    else:
        from dimsweep.data.tables.label_table import label_table

        file = label_table(content, reading, path.name)
    group = reading.group if file.groups is None else None
    return replace(reading, labels=file, label=None, group=group)


def _label_array(content: Variables, reading: Reading, file: str) -> LabelFile:
    arrays = {n: array for n, array in content.arrays.items() if isinstance(array, np.ndarray)}
    groups = arrays.pop(str(reading.group), None)
    names = [name for name in arrays if reading.label in (None, name)]
    if len(names) > 1:
        names = [name for name in names if names_labels(name)]
    if len(names) != 1:
        cure = f"set data.label to one of {listed(arrays)}" if arrays else "save them as one"
        raise InputError(f"no array of {file} is plainly the labels: {cure}")
    name = file if len(content.arrays) == 1 else f"{names[0]} in {file}"
    return LabelFile(name, arrays[names[0]], groups=None if groups is None else groups.ravel())


def _read_test(path: Path, samples: Samples, reading: Reading, own_labels: bool) -> Unseen:
    """Without `own_labels`, the training rows' file of labels serves if it lists these rows too."""
    schema, file = samples.schema, reading.labels
    test = read_unseen(path, schema, reading.encoding)
    if file is None and (samples.groups is None or test.groups is not None):
        return test
    content = read(path, Reading.for_model(schema, reading.encoding))
    if own_labels:
        return _labelled(content, test, reading)
    with suppress(InputError):
        if file is not None and file.ids and test.labels is None:
            return _labelled(content, test, replace(reading, labels=replace(file, by_id_only=True)))
        if samples.groups is not None and test.groups is None and not _is_table(content):
            return replace(test, groups=content.samples(reading).groups)
    return test


def _labelled(content: Any, test: Unseen, reading: Reading) -> Unseen:
    assert reading.labels is not None
    if not _is_table(content):
        samples = content.samples(reading)
        return replace(test, labels=samples.labels, groups=samples.groups)
    # A few test rows need not pass the checks that a training table must.
    table = content.turned() if reading.transpose else content
    file = reading.labels.aligned(len(test.names), table.ids(reading.labels))
    groups = test.groups if file.groups is None else as_groups(file.groups, reading)
    return replace(test, labels=as_labels(file.values, reading), groups=groups)


def _is_table(content: Content) -> bool:
    from dimsweep.data.tables.table import Table

    return isinstance(content, Table)
