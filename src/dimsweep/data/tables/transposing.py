"""Tables whose samples are the columns, as gene expression and spectra often are."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from dimsweep.data.reading import is_label_name
from dimsweep.data.tables.columns import has_names
from dimsweep.data.tables.identifiers import ID_NAME, MIN_ROWS
from dimsweep.data.tables.kinds import mostly_numbers
from dimsweep.errors import InputError
from dimsweep.inference.cells import as_text, distinct_texts
from dimsweep.inference.vectors import holds_records
from dimsweep.wording import counted, listed

SAMPLE_NAMES = "sample_id"  # the column that the header becomes
TRANSPOSE_CURE = (
    "but the samples seem to be the columns: set data.transpose=true, "
    "and data.labels_path to the file of labels unless a row holds them"
)


def transposed(frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Each column of numbers as a row, and notes. One of the others names the features."""
    is_sample = np.array([_holds_numbers(column) for _, column in frame.items()])
    if is_sample.all() and len(is_sample) > 1 and _is_scale(frame.iloc[:, 0]):
        is_sample[0] = False
    if not is_sample.any():
        raise InputError("no column holds numbers, so none is a sample: leave out data.transpose")
    others = np.flatnonzero(~is_sample).tolist()
    turned = pd.DataFrame(frame.iloc[:, is_sample].to_numpy().T)
    notes, corner = ["samples from the columns"], None
    naming = max(others[:3], key=lambda p: frame.iloc[:, p].nunique(), default=None)
    if naming is not None and (naming == 0 or frame.iloc[:, naming].nunique() > len(frame) / 2):
        turned.columns = pd.Index(_distinct_names(frame.iloc[:, naming]))
        others.remove(naming)
        corner = frame.columns[naming]
    if has_names(frame):
        name = str(corner) if is_label_name(corner) else SAMPLE_NAMES
        header = pd.Series(frame.columns[is_sample], name=name, dtype=object)
        turned = pd.concat([header, turned.rename(columns=str)], axis=1)
    if others:
        names = listed(dict.fromkeys(frame.columns[others]), 3)
        notes.append(f"skipped {counted(len(others), 'column')} of text ({names})")
    return turned, notes


def may_be_transposed(frame: pd.DataFrame) -> bool:
    """Whether a first column could name features, of which there would be more than samples."""
    first = frame.iloc[:, 0]
    if holds_records(first):
        return False
    names_rows = first.dtype.kind == "O" and first.nunique() > 0.8 * len(frame)
    return has_names(frame) and len(frame) > frame.shape[1] > 4 and (names_rows or _is_scale(first))


def repeats_columns(frame: pd.DataFrame) -> bool:
    """Whether one name comes again and again, as a flag beside each sample does."""
    stems = Counter(re.sub(r"\.\d+$", "", str(name)) for name in frame.columns)
    return 3 <= max(stems.values()) >= frame.shape[1] / 5


def _holds_numbers(column: "pd.Series") -> bool:
    return column.dtype.kind in "biuf" or mostly_numbers(*distinct_texts(column.iloc[:200]))


def _is_scale(column: "pd.Series") -> bool:
    """An ID by its name, or wavelengths and the like."""
    steady = column.is_monotonic_increasing or column.is_monotonic_decreasing
    if ID_NAME.search(str(column.name)):
        return True
    return bool(steady and len(column) >= MIN_ROWS and column.is_unique)


def _distinct_names(column: "pd.Series") -> list[str]:
    seen: Counter[str] = Counter()
    names = []
    for row, cell in enumerate(column.tolist()):
        name = (None if pd.isna(cell) else as_text(cell)) or f"row {row}"
        names.append(f"{name}.{seen[name]}" if seen[name] else name)
        seen[name] += 1
    return names
