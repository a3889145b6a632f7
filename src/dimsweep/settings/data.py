"""The settings of each data option: where its rows come from, and how they are split."""

from dataclasses import dataclass

from dimsweep.settings.declaring import REQUIRED, Auto, schema, setting
from dimsweep.settings.reading import ReadingSettings, TableSettings


@schema("digits")
@dataclass(frozen=True, kw_only=True)
class SplitSettings:
    validation: float | None = setting(
        None, "one split, with this share of the rows that are not test rows; null: 0.1, or folds"
    )
    test: float | Auto = setting(
        0.2, "share of all rows, unless the data has its own; auto: none on small data"
    )
    seed: int = setting(0, "draws the split")
    folds: int | Auto | None = setting(
        "auto", "cross-validate; auto: 5 folds where one validation set would be too small"
    )


@schema("fashion_mnist")
@schema("yale_b")
@dataclass(frozen=True, kw_only=True)
class PublishedData(SplitSettings):
    path: str | None = setting(None, "a copy of your own; null finds or downloads it")


@schema("arrays")
@dataclass(frozen=True, kw_only=True)
class ArrayData(SplitSettings, TableSettings):
    pass


@schema("file")
@dataclass(frozen=True, kw_only=True)
class FileData(SplitSettings, ReadingSettings):
    path: str = setting(REQUIRED, "the file or folder")
    test_path: str | None = setting(None, "a second one that holds the test rows")
    labels_path: str | None = setting(None, "a second file that holds the labels")
    test_labels_path: str | None = setting(None, "and one that holds those of the test rows")
