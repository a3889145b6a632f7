"""The settings for reading a user's own data."""

from collections.abc import Sequence
from dataclasses import dataclass

from dimsweep.settings.declaring import setting

ColumnKey = str | int  # a name, or a position from 0; -1 is the last
ColumnKeys = Sequence[ColumnKey] | ColumnKey | None


@dataclass(frozen=True, kw_only=True)
class TableSettings:
    """What applies to a DataFrame as it does to a file."""

    drop: ColumnKeys = setting((), "columns to leave out")
    keep: ColumnKeys = setting((), "columns to use although they look like IDs, or hold dates")
    categorical: ColumnKeys = setting((), "columns of numbers to encode as categories")
    group: ColumnKey | None = setting(None, "column or array whose rows stay on one side")
    group_pattern: str | None = setting(
        None, "regular expression that finds the subject in a cell or a file name"
    )
    label_pattern: str | None = setting(None, "and one that finds the class")
    missing: Sequence[str | float] | str | float | None = setting(
        None, "what counts as missing, such as [-999]; null: NA, ? and the like in text files"
    )
    sample: int | None = setting(
        None, "work on this many rows, drawn at random; null: all that fit"
    )
    transpose: bool = setting(False, "the samples are the columns")
    image_shape: Sequence[int] | None = setting(
        None, "[h,w] or [h,w,channels], if the rows are flattened images"
    )
    column_major: bool | None = setting(
        None, "their pixel order; null means true for MATLAB and R files only"
    )


@dataclass(frozen=True, kw_only=True)
class ReadingSettings(TableSettings):
    label: ColumnKeys = setting(
        None, "column (name, or position from 0), list of one-hot columns, or array; null finds it"
    )
    features: str | None = setting(
        None, "the array, sheet or column of vectors to read; null takes the largest"
    )
    resize: Sequence[int] | None = setting(None, "[h,w] to scale image files to")
    grey: bool = setting(False, "turn colour image files grey")
    header: bool | None = setting(None, "whether a table starts with column names; null finds out")
    decimal: str | None = setting(None, "point or comma; null finds out")
    encoding: str = setting("utf-8", "of a text file")
