"""Writes a model's output a batch at a time, in each format."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy

from dimsweep.applying.products import Output
from dimsweep.arrays import Array
from dimsweep.errors import InputError
from dimsweep.inference.blocks import blocks, dense, is_sparse
from dimsweep.inference.quantiser import HEX_PREFIX
from dimsweep.text import csv_text, spreadsheet_cell

ROW_COLUMN, FILE_COLUMN = "row", "file"
CODED_BY = b"dimsweep.coded_by"  # in a Parquet file's metadata: the run whose codes it holds
# Parquet holds a description of each column of each row group in memory until the end.
ROW_GROUP_BYTES = 16 << 20
DENSE_CELLS = 1 << 22


def write(outputs: Iterable[Output], suffix: str, file: BinaryIO, coded_by: str) -> None:
    """There is at least one output. `coded_by` is the run whose codes they are, if they are."""
    if suffix == ".npz":
        _write_sparse(outputs, file)
    elif suffix == ".npy":
        _write_array(_dense_pieces(outputs), file)
    elif suffix == ".parquet":
        _write_parquet(_dense_pieces(outputs), file, coded_by)
    else:
        _write_text(_dense_pieces(outputs), file, "\t" if suffix == ".tsv" else ",")


def _dense_pieces(outputs: Iterable[Output]) -> Iterator[Output]:
    for output in outputs:
        for rows in blocks(len(output.keys), len(output.names), DENSE_CELLS):
            predicted = None if output.predicted is None else output.predicted[rows]
            values = None if output.values is None else dense(output.values[rows])
            yield Output(output.keys[rows], predicted, values, output.names)


def _write_sparse(outputs: Iterable[Output], file: BinaryIO) -> None:
    from scipy import sparse

    parts = []
    for output in outputs:
        if not is_sparse(output.values):
            raise InputError(
                "An .npz file is for codes that stay sparse, and this output is dense. "
                "Write .npy or .parquet."
            )
        parts.append(output.values)
    sparse.save_npz(file, sparse.vstack(parts, format="csr"))


def _write_array(outputs: Iterator[Output], file: BinaryIO) -> None:
    arrays = map(_one_array, outputs)
    first, rows = next(arrays), 0
    header = npy.header_data_from_array_1_0(first)
    npy.write_array_header_1_0(file, header)  # which leaves room for the rows to grow
    for array in chain([first], arrays):
        file.write(array.view(np.uint8).data)
        rows += len(array)
    file.seek(0)
    npy.write_array_header_1_0(file, {**header, "shape": (rows, first.shape[1])})


def _one_array(output: Output) -> Array:
    parts = [part for part in (output.predicted, output.values) if part is not None]
    if len({part.dtype.kind for part in parts}) > 1:
        raise InputError("One .npy array cannot hold labels and numbers. Write .csv or .parquet.")
    return np.ascontiguousarray(np.column_stack(parts))


def _write_parquet(outputs: Iterator[Output], file: BinaryIO, coded_by: str) -> None:
    import pyarrow as pa
    from pyarrow import parquet

    tables = map(_table, outputs)
    first = next(tables)
    schema = first.schema.with_metadata({CODED_BY: coded_by} if coded_by else {})
    key = schema.names[0]
    options = {
        "use_dictionary": ["predicted"],
        "write_statistics": [key],
        # Consecutive row numbers then take next to no room beside a code of a few bytes.
        "column_encoding": {key: "DELTA_BINARY_PACKED"} if first[0].type == pa.int64() else None,
    }
    with parquet.ParquetWriter(file, schema, **options) as writer:
        waiting, size = [], 0
        for table in chain([first], tables):
            waiting.append(table)
            size += table.nbytes
            if size >= ROW_GROUP_BYTES:
                writer.write_table(pa.concat_tables(waiting))
                waiting, size = [], 0
        if waiting:
            writer.write_table(pa.concat_tables(waiting))


def _write_text(outputs: Iterator[Output], file: BinaryIO, separator: str) -> None:
    import pyarrow as pa
    from pyarrow import csv

    options = csv.WriteOptions(include_header=False, delimiter=separator)
    for number, table in enumerate(map(_table, outputs)):
        if number == 0:
            file.write(csv_text([table.column_names], separator).encode())
        columns = [_as_safe_text(column.chunk(0)) for column in table.columns]
        csv.write_csv(pa.table(columns, table.column_names), file, options)


def _as_safe_text(column: Any) -> Any:
    import pyarrow as pa

    if pa.types.is_fixed_size_binary(column.type):
        return pa.array([HEX_PREFIX + code.hex() for code in column.to_pylist()], pa.string())
    if pa.types.is_boolean(column.type):  # as the classes are spelled everywhere else
        return pa.array(["False", "True"]).take(column.cast(pa.int8()))
    if not pa.types.is_string(column.type):
        return column
    coded = column.dictionary_encode()
    safe = pa.array(map(spreadsheet_cell, coded.dictionary.to_pylist()), pa.string())
    return safe.take(coded.indices)


def _table(output: Output) -> Any:
    import pyarrow as pa

    names = [ROW_COLUMN if output.keys.dtype.kind in "iu" else FILE_COLUMN]
    columns = [pa.array(output.keys)]
    if output.predicted is not None:
        names.append("predicted")
        columns.append(pa.array(output.predicted))
    if output.values is not None and output.is_packed:
        kind, content = pa.binary(output.values.shape[1]), pa.py_buffer(output.values.tobytes())
        columns.append(pa.Array.from_buffers(kind, len(output.keys), [None, content]))
    elif output.values is not None:
        columns += map(pa.array, np.ascontiguousarray(output.values.T))
    while names[0] in output.names:  # an original feature keeps its name
        names[0] = f"_{names[0]}"
    return pa.table(columns, names + output.names)
