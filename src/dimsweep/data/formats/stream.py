"""What a format offers if its files can be read a part at a time."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np

from dimsweep.arrays import Array
from dimsweep.data.label_file import LabelFile
from dimsweep.data.reading import Content, Reading

BLOCK_VALUES = 1 << 22


class Outline(Protocol):
    def groups(self, reading: Reading) -> Array | None:
        """(rows,) what `data.group` and `data.group_pattern` find."""

    def ids(self, file: LabelFile) -> dict[str, Array]:
        """The names of the rows that this file of labels may share."""


class Stream(ABC):
    """An input as blocks of rows.

    A block is whatever is cheapest for the format, such as lines of text or only the rows'
    numbers. It has a length, and `take(positions)` gives a block with those rows.
    """

    @abstractmethod
    def size(self) -> tuple[float, float]:
        """About how many rows there are, and how many values each holds in memory."""

    @abstractmethod
    def blocks(self) -> Iterator[tuple[Any, float]]:
        """Each block in the input's order, with the share of the input that it completes."""

    @abstractmethod
    def content(self, blocks: list[Any]) -> Content:
        """What `whole` would give for an input that held only these rows."""

    @abstractmethod
    def whole(self) -> Content:
        """All rows at once, which is often faster than joining the blocks."""

    @property
    def cure(self) -> str:
        """What to do if not even a sample fits in memory."""
        return "use fewer columns"

    @abstractmethod
    def outline(self, block: Any) -> Outline:
        """Who the rows of a block are, which is often known without reading their features."""

    def check(self, block: Any, reading: Reading) -> None:  # noqa: B027
        """Refuse what the first block already shows to be wrong, before a long pass."""

    def only_data(self, block: Any) -> Any:
        """The block without whatever `content` would not count as a row."""
        return block


class NumberedStream(Stream):
    """An input whose rows can be fetched in any order, so that a block is just their numbers."""

    def blocks(self) -> Iterator[tuple[Array, float]]:
        rows, step = self.size()[0], self.block_rows()
        for start in range(0, int(rows), step):
            stop = min(start + step, int(rows))
            yield np.arange(start, stop), stop / rows

    def whole(self) -> Content:
        return self.content([np.arange(int(self.size()[0]))])

    def block_rows(self) -> int:
        return block_rows(self.size()[1])


def block_rows(width: float) -> int:
    return max(1, int(BLOCK_VALUES / max(16, width)))
