"""Keeps labels such as 007, or 1.10 beside 1.1, from being read as plain numbers."""

from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from dimsweep.data.formats.decimals import plainly_spelled
from dimsweep.data.formats.grid import Cells, Start, is_word
from dimsweep.data.reading import Reading, is_label_name
from dimsweep.inference.cells import MISSING_MARKS, TRUTH_VALUES, clean


def possible_labels(rows: list[Cells], start: Start, width: int, reading: Reading) -> list[int]:
    """The columns of numbers that may turn out to be the label. `rows` are the first of data."""
    cells = list(zip(*(row for row in rows if len(row) == width), strict=True))
    names = start.names or [""] * width
    used = [p for p, column in enumerate(cells) if names[p].strip() or any(map(str.strip, column))]
    label = reading.label
    if label is None and reading.schema:
        label = reading.schema.label_position
    if isinstance(label, int) and -len(used) <= label < len(used):
        chosen = {used[label]}
    else:
        chosen = {p for p in used if is_label_name(names[p]) or clean(names[p]) == str(label)}
        chosen |= {p for p in (*used[:2], *used[-2:]) if len(set(cells[p])) < len(cells[p])}
    return [
        position
        for position in sorted(chosen)
        if not any(is_word(c) or c.strip().lower() in TRUTH_VALUES for c in cells[position])
    ]


def split_spelling(texts: Any, mark: str) -> tuple[Any, Any]:
    """An Arrow column of bytes as numbers if it holds them, and as text too if that says more."""
    coded = pc.dictionary_encode(texts.combine_chunks())
    written = [cell.decode() for cell in coded.dictionary.to_pylist()]
    plain = [plainly_spelled(text.strip(), mark) or None for text in written]
    distinct = pa.array(plain, pa.string())
    present = pa.array([None if text in MISSING_MARKS else text for text in plain], pa.string())
    for kind in (pa.int64(), pa.float64()):
        with suppress(pa.ArrowInvalid):
            numbers = present.cast(kind)
            distinct = pc.if_else(pc.is_finite(numbers).fill_null(True), distinct, None)
            lossy = not numbers.cast(pa.string()).equals(distinct)
            return numbers.take(coded.indices), distinct.take(coded.indices) if lossy else None
    return texts.cast(pa.string()), None
