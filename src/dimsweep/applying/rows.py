"""Reads the rows that a model is applied to, a batch at a time."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from dimsweep.applying.codes import parquet_files
from dimsweep.applying.model import StoredModel
from dimsweep.applying.products import Batch
from dimsweep.applying.tally import Tally
from dimsweep.data.formats import open_stream, read_batches
from dimsweep.data.formats.faults import blaming
from dimsweep.data.reading import Reading, is_label_name
from dimsweep.data.samples import Unseen
from dimsweep.errors import InputError
from dimsweep.inference.blocks import Matrix, is_sparse

GLANCE_ROWS = 24


def row_batches(path: Path, model: StoredModel, first_row: int, encoding: str) -> Iterator[Batch]:
    """Each batch's values are the matrix that the model's schema makes of its rows."""
    schema, start = model.front.schema, first_row
    for unseen, share in _unseen_batches(path, model, encoding):
        count = len(unseen.names)
        if not count:
            continue
        try:
            matrix = schema.to_matrix(unseen.data)
        except ValueError as error:
            where = f" (counting from row {start - first_row:,})" if start > first_row else ""
            raise InputError(f"{path} does not match the training data: {error}{where}") from error
        tally = Tally(count, unknown=_unknown(matrix, model), notes=Counter(unseen.notes))
        if doubt := _doubt(matrix, model, glance=start > first_row):
            tally.doubted, tally.doubt, tally.doubted_from = count, doubt, start
        keys = unseen.names + start if unseen.names.dtype.kind in "iu" else unseen.names
        yield Batch(keys, matrix, share, tally, unseen.labels)
        start += count


def _unseen_batches(
    path: Path, model: StoredModel, encoding: str
) -> Iterator[tuple[Unseen, float]]:
    schema = model.front.schema
    reading = Reading.for_model(schema, encoding)
    stream = open_stream(path, reading) if parquet_files(path) else None
    if stream is None:
        for content, share in read_batches(path, reading):
            yield content.unseen(schema), share
        return
    with blaming(path):
        for table, share in stream.blocks():
            yield _plain_numbers(table, model) or stream.content([table]).unseen(schema), share


def _plain_numbers(table: Any, model: StoredModel) -> Unseen | None:
    """An Arrow table's rows, if its features are numbers under their own names.

    A wide table would take longer to pass through pandas than to read and encode.
    """
    import pyarrow as pa

    schema, names = model.front.schema, table.column_names
    label = schema.reading.get("label")
    settings = (schema.reading.get(name) for name in ("transpose", "label_pattern", "missing"))
    if schema.text_columns or schema.column_major or isinstance(label, list) or any(settings):
        return None
    wanted = [schema.columns[at] for at in model.columns_read] if schema.columns else names
    places = {name: place for place, name in enumerate(names)}
    if len(places) < len(names) or not places.keys() >= set(wanted):
        return None
    features = table.select([places[name] for name in wanted])
    plain = (pa.float32(), pa.float64())
    if len(wanted) != len(model.columns_read) or not all(
        kind in plain or pa.types.is_integer(kind) for kind in set(features.schema.types)
    ):
        return None
    (batch,) = features.to_batches()
    rows = np.asarray(batch.to_tensor(null_to_nan=True, row_major=False))
    others = places.keys() - set(schema.columns or names)
    if label not in others:
        label = next((name for name in names if name in others and is_label_name(name)), None)
    labels = None if label is None else table[label].to_numpy()
    return Unseen(rows, np.arange(len(rows)), labels)


def _doubt(matrix: Matrix, model: StoredModel, *, glance: bool) -> str | None:
    """A close look at every batch would take as long as encoding it."""
    if glance and not model.doubts(matrix[:: max(1, matrix.shape[0] // GLANCE_ROWS)]):
        return None
    return model.doubts(matrix)


def _unknown(matrix: Matrix, model: StoredModel) -> Counter[int]:
    """How many cells of each text column hold a category that the model does not know."""
    if is_sparse(matrix):
        return Counter()
    places = model.front.preparation.text_columns
    counts = np.count_nonzero(matrix[:, places] == -1, axis=0).tolist()
    return Counter({model.columns_read[at]: n for at, n in zip(places, counts, strict=True)})
