"""Notices when a table has several rows for each subject, but was not told so.

A model that has seen some of a subject's rows knows the label of the others by recognising the
subject, which says nothing about new subjects.
"""

import re

import numpy as np
import pandas as pd

from dimsweep.arrays import Array
from dimsweep.data.tables.giveaways import settles_label
from dimsweep.data.tables.identifiers import ID_NAME
from dimsweep.errors import InputError
from dimsweep.inference.cells import MISSING_MARKS, distinct_texts
from dimsweep.wording import counted

SUBJECT_NAME = re.compile(
    r"(?i)(subj(ect)?|patient|participant|volunteer|individual|person|speaker|writer|donor|animal"
    r"|mouse|rat|specimen|molecule)[\W_]?(id|no|nr|number|#)?"
)
MANY = 10
SEARCHED_ROWS = 50_000  # for a subject inside an ID
LAST_PART = "(.+)[-_]"  # all before the last dash or underscore, as in S01_3


def names_subjects(name: object) -> bool:
    return bool(SUBJECT_NAME.fullmatch(str(name)) or ID_NAME.search(str(name)))


def count_subjects(column: "pd.Series | Array", labels: Array) -> int:
    """How many values the column has, if they are many, repeat, and each have one label; else 0.

    `labels` are class numbers, or -1.
    """
    if 1.5 * (len(pd.unique(column)) - len(MISSING_MARKS)) > len(labels):
        return 0  # without reading each cell of an ID
    codes, texts = distinct_texts(column, MISSING_MARKS)
    known = np.array([text is not None for text in texts])[codes] & (labels >= 0)
    count = len(np.unique(codes[known]))
    if count < MANY or count < 2 * len(np.unique(labels[known])) or 1.5 * count > known.sum():
        return 0
    return count if settles_label(codes[known], labels[known]) else 0


def check_no_subjects(columns: list["pd.Series"], labels: Array) -> None:
    for column in columns:
        if count := count_subjects(column, labels):
            name = column.name
            raise InputError(
                f"column {name} looks like a subject: its {count:,} values repeat, and each has "
                f"one label, so a model could score by recognising them. Set data.group={name} to "
                f"keep each on one side of the split. If it is no subject, data.drop=[{name}] "
                f"leaves it out, and data.keep=[{name}] makes it a feature"
            )


def subject_cautions(columns: list["pd.Series"], labels: Array) -> list[str]:
    """On IDs that repeat without settling the label, or that hold a subject inside them."""
    for column in columns:
        name, count = column.name, column.nunique()
        if SUBJECT_NAME.fullmatch(str(name)) and 1 < count <= column.count() / 1.5:
            setting = f"data.group={name}"
        elif column.dtype.kind == "O" and (
            count := count_subjects(_stems(column), labels[:SEARCHED_ROWS])
        ):
            setting = f"data.group={name} 'data.group_pattern=\"{LAST_PART}\"'"
        else:
            continue
        return [
            f"The column {name} seems to name {counted(count, 'subject')}, whose rows fall on "
            f"both sides of the split, so scores may be too high for new subjects: set {setting}."
        ]
    return []


def _stems(column: "pd.Series") -> Array:
    codes, texts = distinct_texts(column.iloc[:SEARCHED_ROWS])
    matches = [re.match(LAST_PART, text or "") for text in texts]
    return np.array([match and match[1] for match in matches], dtype=object)[codes]
