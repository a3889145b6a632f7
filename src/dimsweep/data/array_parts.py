"""One matrix among named arrays, and the arrays that say something about each of its rows."""

import math
from dataclasses import dataclass

import numpy as np

from dimsweep.arrays import Array, Matrix
from dimsweep.data.array_names import names_labels, stem_of
from dimsweep.data.label_file import is_one_hot
from dimsweep.errors import InputError
from dimsweep.inference.blocks import is_sparse
from dimsweep.wording import listed


@dataclass(frozen=True, eq=False)
class Part:
    """The arrays of one side of a split."""

    arrays: dict[str, Matrix]
    name: str  # of the features

    @property
    def features(self) -> Matrix:
        return self.arrays[self.name]

    def others(self) -> dict[str, Array]:
        """All but the features and other sparse matrices, with labels made plain."""
        found = {name: _plain(name, a) for name, a in self.arrays.items() if name != self.name}
        return {name: array for name, array in found.items() if not is_sparse(array)}

    def vectors(self) -> dict[str, Array]:
        """The arrays that hold one value for each row, or each column, of the features."""
        shape = self.features.shape
        return {name: v for name, v in self.others().items() if v.shape in (shape[:1], shape[-1:])}

    def pick(self, wanted: object) -> str | None:
        """The vector called `wanted`, or without that the one that must be the labels."""
        names = list(self.vectors())
        if wanted is not None:
            names = [name for name in names if stem_of(name) == stem_of(str(wanted))]
        elif len(names) > 1:
            names = [name for name in names if names_labels(name)]
        return names[0] if len(names) == 1 else None

    def require(self, wanted: object, setting: str, unread: str | None = None) -> Array:
        """As `pick`, but the vector itself. `unread` says what else the file holds."""
        if name := self.pick(wanted):
            return self.vectors()[name]
        if options := listed(self.vectors()):
            cause = (
                f"data.{setting}={wanted} is not there" if wanted else f"the {setting} is unclear"
            )
            raise InputError(f"{cause}: set data.{setting} to one of the arrays {options}")
        shapes = listed(f"{name} {array.shape}" for name, array in self.arrays.items())
        cure = "add one, or name a second file with data.labels_path"
        if setting == "label" and not is_sparse(self.features):
            cure += ", or give data.label the position of a column"
        raise InputError(
            f"no array holds a {setting} for each row of {self.name}; there are {shapes}"
            + (f". {unread}" if unread else f": {cure}")
        )

    def rows(self, count: int, transpose: bool) -> Matrix:
        """The features with their `count` samples first. MATLAB files often have them last."""
        shape = self.features.shape
        if transpose and shape[-1] != count:
            raise InputError(
                f"{self.name} {shape} has a label for each row: leave out data.transpose"
            )
        return samples_last(self.features) if transpose or shape[0] != count else self.features


def features_among(arrays: dict[str, Matrix], wanted: str | None) -> Part:
    """The array that is `wanted`, or else the largest that is not the links between its rows."""
    numeric = [name for name, array in arrays.items() if array.dtype.kind in "biuf"]
    names = [name for name in numeric if wanted is None or stem_of(name) == stem_of(wanted)]
    if not names and wanted:
        raise InputError(f"data.features={wanted} is not there: choose of {listed(numeric)}")
    if not names:
        raise InputError("the file holds no array of numbers: save the features as one")

    graphs = [n for n in names if is_sparse(arrays[n]) and len(set(arrays[n].shape)) == 1]
    nodes = {arrays[name].shape[0] for name in graphs}
    others = [name for name in names if name not in graphs and not names_labels(name)]
    if any(is_matrix(arrays[name]) and arrays[name].shape[0] in nodes for name in others):
        names = others
    return Part(
        arrays, max(names, key=lambda n: (is_matrix(arrays[n]), math.prod(arrays[n].shape)))
    )


def is_matrix(array: Matrix) -> bool:
    return array.dtype.kind in "biuf" and sum(side > 1 for side in array.shape) > 1


def samples_last(array: Matrix) -> Matrix:
    """The array with its last axis first."""
    return array.T.tocsr() if is_sparse(array) else np.moveaxis(array, -1, 0)


def _plain(name: str, array: Matrix) -> Matrix:
    """Without spare axes, and with one-hot labels turned into class numbers."""
    if is_sparse(array):
        if min(array.shape) > 1 and not names_labels(name):
            return array
        array = array.toarray()
    if array.ndim == 2 and is_matrix(array) and names_labels(name):
        for axis in (1, 0):
            if is_one_hot(array, axis):
                return np.asarray(array.argmax(axis))
    return np.atleast_1d(array.squeeze())
