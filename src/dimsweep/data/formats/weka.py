"""Weka's and OpenML's ARFF files, dense or sparse."""

import re
from pathlib import Path
from typing import Any

import arff
import numpy as np
import pandas as pd

from dimsweep.data.annotated import Annotated
from dimsweep.data.formats.text import estimated_count, open_text
from dimsweep.data.memory import check_fits
from dimsweep.data.reading import Content, Reading, is_label_name
from dimsweep.data.tables.table import Table, with_clean_names
from dimsweep.errors import InputError

# The library knows no dates, so they are read as the text that they are.
DATE = re.compile(r"""(?i)^(@attribute\s+(?:'[^']*'|"[^"]*"|\S+))\s+date\b.*""")
MEMORY_PER_CELL = 4  # as a multiple of an array's: every cell passes through a Python object


def read(path: Path, reading: Reading) -> Content:
    check_fits(path, MEMORY_PER_CELL * estimated_count(path, reading.encoding, b","))
    with open_text(path, reading.encoding) as text:
        is_sparse = any(line.lstrip().startswith("{") for line in text)
    if is_sparse:
        found = _load(path, reading, arff.LOD)
        if (content := _as_sparse(found["attributes"], found["data"])) is not None:
            return content
        check_fits(path, MEMORY_PER_CELL * len(found["attributes"]) * len(found["data"]))
    found = _load(path, reading, arff.DENSE)
    attributes = found["attributes"]
    cells = np.array(found["data"], dtype=object).reshape(-1, len(attributes))
    columns = {name: _column(cells[:, i], kind) for i, (name, kind) in enumerate(attributes)}
    return Table(with_clean_names(pd.DataFrame(columns)))


def _load(path: Path, reading: Reading, layout: int) -> Any:
    try:
        with open_text(path, reading.encoding) as text:
            lines = (line.removeprefix("\N{BYTE ORDER MARK}").lstrip() for line in text)
            return arff.load(
                (DATE.sub(r"\1 string", line) for line in lines),
                encode_nominal=True,
                return_type=layout,
            )
    except arff.ArffException as error:
        raise InputError(
            f"{path} is not read as ARFF ({error}): mend that line, "
            "and declare each attribute as numeric, nominal, string or date"
        ) from error


def _column(cells: Any, kind: str | list[str]) -> Any:
    if isinstance(kind, list):
        codes = np.nan_to_num(cells.astype(float), nan=-1).astype(int)
        return pd.Categorical.from_codes(codes, categories=pd.Index(kind))
    return cells if kind == "STRING" else cells.astype(float)


def _as_sparse(attributes: list[Any], rows: list[dict[int, Any]]) -> Annotated | None:
    """The matrix, if all but the one attribute that holds the classes are numbers or 0 and 1."""
    from scipy.sparse import coo_array

    nominal = [i for i, (_, kind) in enumerate(attributes) if isinstance(kind, list)]
    words = [i for i in nominal if attributes[i][1] != ["0", "1"]]
    if len(words) > 1 or not nominal or any(kind == "STRING" for _, kind in attributes):
        return None
    values = np.array([value for row in rows for value in row.values()], dtype=float)
    places = np.repeat(np.arange(len(rows)), [*map(len, rows)]), [i for row in rows for i in row]
    matrix = coo_array((values, places), shape=(len(rows), len(attributes))).tocsr()
    named = [i for i in nominal if is_label_name(attributes[i][0])]
    label = (words or named or nominal)[-1]
    name, classes = attributes[label]
    labels = np.asarray(_column(matrix[:, [label]].toarray()[:, 0], classes), dtype=object)
    features = np.delete(np.arange(len(attributes)), label)
    names = np.array([attributes[position][0] for position in features], dtype=object)
    return Annotated(matrix[:, features], None, names, {name: labels})
