"""What `predict` and `transform` share: their arguments, their input and their output."""

import sys
from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dimsweep.errors import InputError
from dimsweep.text import csv_text, printable, spreadsheet_cell

if TYPE_CHECKING:
    from dimsweep.data.unseen import Unseen
    from dimsweep.inference.model import Model

Columns = list[tuple[str, Any]]
SUFFIXES = (".csv", ".tsv", ".parquet", ".npy")


def parser_for(command: str, description: str) -> ArgumentParser:
    parser = ArgumentParser(f"dimsweep {command}", description=description)
    parser.add_argument(
        "model", help="best or smallest (of the latest sweep), a run id or a model URI"
    )
    parser.add_argument("input", type=Path, help="a file or folder, with or without labels")
    parser.add_argument(
        "-o", "--output", type=Path, help=f"{', '.join(SUFFIXES)} (default: CSV on standard output)"
    )
    return parser


def apply(
    name: str, source: Path, output: Path | None, compute: Callable[["Model", "Unseen"], Columns]
) -> None:
    if output and output.suffix.lower() not in SUFFIXES:
        raise InputError(f"Cannot write {output}: its name must end in {', '.join(SUFFIXES)}.")
    if output and output.exists() and source.exists() and output.samefile(source):
        raise InputError(f"{output} is the input. Give the output another name.")
    from dimsweep.data.unseen import read_unseen
    from dimsweep.models import load_model
    from dimsweep.wording import counted

    model = load_model(name)
    unseen = read_unseen(source, model.front.schema)
    for note in unseen.notes:
        print(printable(f"{source.name}: {note}."), file=sys.stderr)
    try:
        columns = compute(model, unseen)
    except ValueError as error:
        raise InputError(f"{str(error)[:1].upper()}{str(error)[1:]}.") from None
    which = ("file" if isinstance(unseen.names[0], str) else "row", unseen.names)
    if output is None:
        _write([which, *columns], ".csv", sys.stdout.buffer)
        return
    from dimsweep.cli.writing import writing

    with writing(output) as file:
        _write([which, *columns], output.suffix.lower(), file)
    print(f"Wrote {counted(len(unseen.names), 'row')} to {output}.", file=sys.stderr)


def _write(columns: Columns, suffix: str, file: Any) -> None:
    import numpy as np
    import pyarrow as pa
    from pyarrow import csv, parquet

    if suffix == ".npy":
        parts = [np.asarray(values) for _, values in columns[1:]]
        if len({part.dtype.kind for part in parts}) > 1:
            raise InputError(
                "One .npy array cannot hold labels and numbers. Write .csv or .parquet."
            )
        np.save(file, np.column_stack(parts), allow_pickle=False)
        return
    names = [name for name, _ in columns]
    arrays: list[Any] = [pa.array(values) for _, values in columns]
    if suffix == ".parquet":
        parquet.write_table(pa.table(arrays, names), file)
        return
    for number, array in enumerate(arrays):
        if pa.types.is_string(array.type) or pa.types.is_large_string(array.type):
            coded = array.dictionary_encode()
            safe = pa.array(map(spreadsheet_cell, coded.dictionary.to_pylist()))
            arrays[number] = safe.take(coded.indices)
    separator = "\t" if suffix == ".tsv" else ","
    file.write(csv_text([names], separator).encode())
    options = csv.WriteOptions(include_header=False, delimiter=separator)
    csv.write_csv(pa.table(arrays, names), file, options)
