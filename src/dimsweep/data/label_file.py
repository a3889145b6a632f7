"""Labels that are kept in a second file, and which row each of them belongs to."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import PurePosixPath

import numpy as np

from dimsweep.arrays import Array
from dimsweep.errors import InputError
from dimsweep.inference.cells import as_number, distinct_texts
from dimsweep.wording import counted, listed

Keys = list[str | None]
DIGITS = re.compile("[1-9][0-9]*")


@dataclass(frozen=True, eq=False)
class LabelFile:
    name: str  # for the summary, such as "cancer in labels.csv"
    values: Array  # as the file holds them: one for each row, one-hot rows, or a map of classes
    ids: dict[str, Array] = field(default_factory=dict)  # columns that may say whose label it is
    groups: Array | None = None  # if `data.group` names a column of this file
    column: str | None = None  # the name of the label's column
    notes: list[str] = field(default_factory=list)
    by_id_only: bool = False  # if these labels are known not to be in the order of the rows
    joined_on: str | None = None  # the data's own ID, once aligned by it

    def aligned(
        self, rows: int, ids: Mapping[str, Sequence[str] | Array] | None = None
    ) -> "LabelFile":
        """The same with one value, and one group, for each of the data's `rows` rows.

        `ids` are the data's own names for its rows: columns, or the paths of image files. Rows are
        joined on one that this file shares, and otherwise by position. A row that the file does
        not list gets None.
        """
        values = self._one_per_row()
        own = {name: _keys(cells) for name, cells in (ids or {}).items()}
        theirs = {name: _keys(cells) for name, cells in self.ids.items() if own}

        def weakness(pair: tuple[str, str]) -> tuple[bool, bool, bool]:
            """Two columns that count the rows always match, so any other pair says more."""
            counting = _counts_rows(own[pair[0]]), _counts_rows(theirs[pair[1]])
            return all(counting), pair[0].casefold() != pair[1].casefold(), any(counting)

        for own_name, name in sorted(product(own, theirs), key=weakness):
            positions = self._join(own[own_name], theirs[name], own_name, name)
            if positions is not None:
                return replace(
                    self,
                    name=f"{self.name}, joined on {name}",
                    values=_taken(values, positions),
                    groups=None if self.groups is None else _taken(self.groups, positions),
                    joined_on=own_name,
                )
        if len(values) != rows or self.by_id_only:
            cure = "add an ID column to both, or set data.transpose=true if samples are columns"
            if abs(len(values) - rows) == 1:
                cure = "check data.header, or give the labels a header such as `label`"
            raise InputError(
                f"there are {counted(rows, 'row')} but {counted(len(values), 'label')} "
                f"({self.name}), and no ID that both files share: give each row one label, {cure}"
            )
        for ours, others in product(own.values(), theirs.values()):
            self._check_same_order(ours, others)
        return replace(self, name=f"{self.name}, by position", values=values)

    def _check_same_order(self, own: Keys, theirs: Keys) -> None:
        """IDs such as s12 and Xs12 cannot be joined, but their numbers show the rows' order."""
        ours, others = (
            [" ".join(DIGITS.findall(key or "")) for key in keys] for keys in (own, theirs)
        )
        if _counts_rows(own) or _counts_rows(theirs) or len(set(ours)) < len(ours):
            return
        if ours != others and set(ours) == set(others):
            raise InputError(
                f"the labels ({self.name}) seem to list the same IDs in another order and "
                f"spelling, as {theirs[others.index(ours[0])]} for {own[0]}: spell them alike in "
                "both files, or remove that column to match rows by position"
            )

    def _one_per_row(self) -> Array:
        values = np.atleast_1d(self.values.squeeze())
        if values.ndim == 1:
            return values
        if values.ndim == 2 and values.dtype.kind in "biuf":
            for axis in (1, 0):
                if is_one_hot(values, axis):
                    return np.asarray(values.argmax(axis))
        raise InputError(
            f"the labels ({self.name}) have the shape {self.values.shape}: "
            "give one label, or one row of one-hot labels, for each row"
        )

    def _join(self, own: Keys, theirs: Keys, own_name: str, name: str) -> Array | None:
        """Each row's position in this file, or -1; None if the two are not the same ID."""
        same_name = own_name.casefold() == name.casefold()
        if same_name and own == theirs:
            return np.arange(len(own))
        numeric = all(as_number(key) is not None for key in own)
        own, theirs = _spelled_alike(own, theirs)
        places = {key: place for place, key in enumerate(theirs) if key is not None}
        positions = np.array([places.get(key or "", -1) for key in own])
        absent = [key for key, place in zip(own, positions, strict=True) if place < 0]
        # Two unrelated counts overlap too, as 0 to 99 and 1 to 100 do.
        if not same_name and len(absent) > (0 if numeric else len(own) / 2):
            return None
        if len(absent) > len(own) / 2 or (absent and numeric and len(own) == len(theirs)):
            raise InputError(
                f"the labels ({self.name}) lack the {name} {listed(absent, 3)}: "
                "give both files the same IDs, or remove that column to match rows by position"
            )
        values = _keys(self._one_per_row())
        for key, value in zip(theirs, values, strict=True):
            if key is not None and values[places[key]] != value:
                raise InputError(
                    f"the {name} {key} has two labels ({self.name}): list each {name} once"
                )
        return positions


def is_one_hot(values: Array, axis: int = 1) -> bool:
    return bool(((values == 1).sum(axis) == 1).all() and ((values != 0).sum(axis) == 1).all())


def _keys(values: Sequence[str] | Array) -> Keys:
    codes, texts = distinct_texts(np.asarray(values, dtype=object))
    return [texts[code] for code in codes.tolist()]


def _counts_rows(keys: Keys) -> bool:
    return any(all(key == str(row) for row, key in enumerate(keys, first)) for first in (0, 1))


def _spelled_alike(own: Keys, theirs: Keys) -> tuple[Keys, Keys]:
    """Both without folders, endings, zeros in front or case, if more match and none collide."""
    best, matches = (own, theirs), len(set(own) & set(theirs))
    for shorten in (_file_name, _stem, _unpadded, _plain):
        if matches == len(set(own)):
            break
        ours, others = ([key and shorten(key) for key in keys] for keys in (own, theirs))
        distinct = len(set(ours)) == len(set(own)) and len(set(others)) == len(set(theirs))
        if distinct and len(shared := set(ours) & set(others)) > matches:
            best, matches = (ours, others), len(shared)
    return best


def _file_name(key: str) -> str:
    return key.replace("\\", "/").rpartition("/")[2]


def _stem(key: str) -> str:
    path = PurePosixPath(_file_name(key))
    return path.stem if path.suffix[1:2].isalpha() else path.name


def _unpadded(key: str) -> str:
    return _stem(key).lstrip("0") or "0"


def _plain(key: str) -> str:
    """R turns the dashes and spaces of a name into dots."""
    return re.sub(r"[\W_]", ".", key.casefold())


def _taken(values: Array, positions: Array) -> Array:
    if (positions >= 0).all():
        return values[positions]
    return np.append(values.astype(object), [None])[positions]
