"""The settings for reading a file, and what a reader hands back."""

from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

from dimsweep.data.label_file import LabelFile
from dimsweep.data.samples import Samples, Unseen
from dimsweep.errors import InputError
from dimsweep.inference.cells import as_text
from dimsweep.inference.inputs import Schema
from dimsweep.settings.reading import ReadingSettings

LABEL_NAMES = {
    *("label", "labels", "class", "classes", "target", "targets", "y", "gnd"),
    *("classlabel", "classname", "labelname", "species", "diagnosis", "outcome"),
}


@dataclass(frozen=True, kw_only=True)
class Reading(ReadingSettings):
    schema: Schema | None = None  # of the model that the file is read for, if there is one
    labels: LabelFile | None = None  # what `data.labels_path` holds
    # What a model remembers of its training files.
    bits: int | None = None  # of each value of an image
    first_index: int | None = None  # of LIBSVM text

    def __post_init__(self) -> None:
        if self.decimal not in (None, "point", "comma"):
            raise InputError(f"data.decimal={self.decimal} must be point or comma")
        if self.resize is not None and (len(self.resize) != 2 or min(self.resize) < 1):
            raise InputError(f"data.resize={list(self.resize)} must be [height,width] in pixels")

    @classmethod
    def for_model(cls, schema: Schema, encoding: str) -> Self:
        """Later input is read as the training input was, but each file has its own encoding."""
        return replace(cls(**schema.reading, schema=schema), encoding=encoding)

    @property
    def missing_marks(self) -> frozenset[str]:
        """`data.missing` as the text of cells."""
        marks = [self.missing] if isinstance(self.missing, str | int | float) else self.missing
        return frozenset(filter(None, map(as_text, marks or ())))

    def remembered(self, **found: Any) -> dict[str, Any]:
        """The settings that a model keeps for later files, with those that were `found`."""
        return {"header": self.header, "decimal": self.decimal} | found

    def refuse(self, kind: str, *settings: str) -> None:
        """Stop if one of these was given, which would otherwise be ignored."""
        for setting in settings:
            if getattr(self, setting) not in (None, [], ()) and getattr(self, setting) is not False:
                raise InputError(f"data.{setting} does not apply to {kind}: leave it out")


class Content(Protocol):
    """What a file holds, before anything in it is taken as features or labels."""

    def samples(self, reading: Reading) -> Samples:
        """For training."""

    def unseen(self, schema: Schema) -> Unseen:
        """For a fitted model."""


def is_label_name(name: object) -> bool:
    return "".join(filter(str.isalnum, str(name).lower())) in LABEL_NAMES
