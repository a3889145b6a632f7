"""What every kind of input is turned into, before its labels are checked and numbered."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from dimsweep.arrays import Array, Matrix
from dimsweep.data.matrix import joined
from dimsweep.data.tables.labels import as_classes, number_values
from dimsweep.data.tables.profiling import fit_profile
from dimsweep.errors import InputError
from dimsweep.inference.inputs import Schema, as_csr

TRAIN, VALIDATION, TEST = range(3)


@dataclass(frozen=True, eq=False)
class Samples:
    features: Matrix  # (rows, schema.width), as `schema.to_matrix` gives them
    labels: Array  # (rows,) the user's own; None or NaN where a row has none
    schema: Schema
    label_name: str | None = None
    groups: Array | None = None  # (rows,) any values
    sides: Array | None = None  # (rows,) TRAIN, VALIDATION or TEST, if the input has its own split
    notes: list[str] = field(default_factory=list)  # for the summary
    cautions: list[str] = field(default_factory=list)  # sentences that the answer must repeat
    left_out: int = 0  # how many of the rows without a label the notes already account for
    drawn: tuple[Array, int] | None = None  # of a sample: its rows' numbers, and the input's count

    def with_test_rows(self, data: Any, labels: Array, groups: Array | None = None) -> "Samples":
        """Add raw input as test rows. It is read as a fitted model would read it."""
        if self.sides is not None and TEST in self.sides:
            raise InputError("the data already holds test rows, so give no others")
        try:
            features = self.schema.to_matrix(data)
        except ValueError as error:
            raise InputError(f"the test rows do not match the training rows: {error}") from error
        if (count := features.shape[0]) != len(labels):
            raise InputError(f"there are {count:,} test rows but {len(labels):,} labels")
        if not isinstance(self.features, np.ndarray):
            features = as_csr(features)
        elif not isinstance(features, np.ndarray):
            features = features.toarray()
        sides = np.full(len(self.labels), TRAIN) if self.sides is None else self.sides
        numbers, classes = number_values(self.labels)  # the training rows alone decide these
        cautions = self.cautions + self._test_cautions(features)
        if groups is None:
            groups = np.full(len(labels), None)
            if self.groups is not None:
                cautions.append(
                    "The test rows name no groups, so nothing shows that their subjects are new, "
                    "and test intervals count rows."
                )
        return replace(
            self,
            features=joined([self.features, features]),
            labels=np.concatenate(
                [np.array([*classes, None], object)[numbers], as_classes(labels, classes)]
            ),
            groups=None
            if self.groups is None
            else np.concatenate([self.groups, groups], dtype=object),
            cautions=cautions,
            sides=np.concatenate([sides, np.full(len(labels), TEST)]),
        )

    def _test_cautions(self, test: Matrix) -> list[str]:
        rows = np.arange(len(self.labels))
        profile = fit_profile(self.features, rows, self.schema.text_columns)
        doubt = profile.doubts(test, self.schema.name_of)
        return [f"The test set is unlike the training rows: {doubt}."] if doubt else []


@dataclass(frozen=True, eq=False)
class Unseen:
    """Rows to give to a fitted model."""

    data: Any  # raw input for `Schema.to_matrix`
    names: Array  # (rows,) file names for images, and otherwise row numbers
    labels: Array | None  # (rows,) the user's own; None or NaN where a row has none
    notes: list[str] = field(default_factory=list)  # on what was not taken as it stands
    groups: Array | None = None  # (rows,) if the input has what `data.group` named in training


def array_schema(
    array: Matrix, image_shape: Sequence[int] | None = None, *, column_major: bool = False
) -> Schema:
    """The schema of (rows, features), or of images shaped (rows, h, w) or (rows, h, w, c)."""
    width = math.prod(array.shape[1:])
    if image_shape is None and (array.ndim == 3 or (array.ndim == 4 and array.shape[3] <= 4)):
        image_shape = array.shape[1:]
    shape = checked_image_shape(image_shape, width)
    if shape and array.ndim > 2 and [*array.shape[1:]] not in (shape, [*shape, 1], [1, *shape]):
        raise InputError(f"the images have the shape {array.shape[1:]}: leave out data.image_shape")
    return Schema(width, image_shape=shape, column_major=column_major and shape is not None)


def checked_image_shape(shape: Sequence[int] | None, width: int) -> list[int] | None:
    if shape is None:
        return None
    sides = [int(side) for side in shape]
    if len(sides) not in (2, 3) or min(sides) < 1 or math.prod(sides) != width:
        raise InputError(
            f"data.image_shape={sides} does not fit rows of {width:,} features: "
            "give [height,width] or [height,width,channels] with that product"
        )
    return sides[:2] if sides[2:] == [1] else sides
