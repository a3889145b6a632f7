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
    keep: ColumnKeys = setting((), "columns to use although they look like IDs")
    categorical: ColumnKeys = setting((), "columns of numbers to encode as categories")
    group: ColumnKey | None = setting(
        None, "column or array whose rows stay on one side; for images, a pattern in the path"
    )
    image_shape: Sequence[int] | None = setting(
        None, "[h,w] or [h,w,channels], if the rows are flattened images"
    )
    column_major: bool | None = setting(
        None, "their pixel order; null means true for MATLAB and R files only"
    )


@dataclass(frozen=True, kw_only=True)
class ReadingSettings(TableSettings):
    label: ColumnKey | None = setting(
        None, "column (name, or position from 0; -1 is the last) or array; null finds it"
    )
    features: str | None = setting(None, "the array or sheet to read; null takes the largest")
    resize: Sequence[int] | None = setting(None, "[h,w] to scale image files to")
    grey: bool = setting(False, "turn colour image files grey")
    header: bool | None = setting(None, "whether a table starts with column names; null finds out")
    decimal: str | None = setting(None, "point or comma; null finds out")
    encoding: str = setting("utf-8", "of a text file")
    sample: int | None = setting(
        None, "work on this many rows, drawn at random; null: all that fit"
    )
