"""What the streams of all tables share."""

from abc import abstractmethod
from typing import Any

from dimsweep.data.formats.stream import Stream
from dimsweep.data.reading import Reading
from dimsweep.data.tables.columns import find_columns
from dimsweep.data.tables.label_columns import label_columns
from dimsweep.data.tables.table import Table
from dimsweep.errors import InputError


class TableStream(Stream):
    @abstractmethod
    def content(self, blocks: list[Any]) -> Table: ...

    def outline(self, block: Any) -> Table:
        return self.content([block])

    def check(self, block: Any, reading: Reading) -> None:
        frame = self.content([block]).frame
        for setting in ("label", "group", "drop", "keep", "categorical"):
            find_columns(frame, getattr(reading, setting), setting)
        if reading.label is None and reading.labels is None and reading.label_pattern is None:
            try:
                label_columns(frame, reading)
            except InputError as error:
                raise InputError(
                    f"the table is too large to search for its label, and its first {len(frame):,} "
                    "rows do not show it: set data.label, or name a file with data.labels_path"
                ) from error
