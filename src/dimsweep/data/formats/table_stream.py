"""What the streams of all tables share."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import pandas as pd

from dimsweep.arrays import Array
from dimsweep.data.array_samples import as_groups
from dimsweep.data.formats.stream import Stream
from dimsweep.data.label_file import LabelFile
from dimsweep.data.reading import Reading
from dimsweep.data.tables.columns import find_column, has_names
from dimsweep.data.tables.table import Table
from dimsweep.errors import InputError


class TableStream(Stream):
    @abstractmethod
    def content(self, blocks: list[Any]) -> Table: ...

    def outline(self, block: Any) -> "TableOutline":
        return TableOutline(self.content([block]).frame)


@dataclass(frozen=True, eq=False)
class TableOutline:
    frame: pd.DataFrame

    def groups(self, reading: Reading) -> Array | None:
        if reading.group is None:
            raise InputError("data.group_pattern needs data.group to name the column it searches")
        column = self.frame.iloc[:, find_column(self.frame, reading.group, "group")]
        return as_groups(column.to_numpy(), reading)

    def ids(self, file: LabelFile) -> dict[str, Array]:
        shared = {name.casefold() for name in file.ids}
        names = [n for n in self.frame if isinstance(n, str) and n.casefold() in shared]
        return {name: self.frame[name].to_numpy(copy=True) for name in names}
