"""What a format offers if its files can be read a part at a time."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np

from dimsweep.arrays import Array
from dimsweep.data.reading import Content

BLOCK_VALUES = 1 << 22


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
        """What `read` would give for an input that held only these rows."""

    def only_data(self, block: Any) -> Any:
        """The block without whatever `content` would not count as a row."""
        return block


class NumberedStream(Stream):
    """An input whose rows can be fetched in any order, so that a block is just their numbers."""

    def blocks(self) -> Iterator[tuple[Array, float]]:
        rows, width = self.size()
        step = block_rows(width)
        for start in range(0, int(rows), step):
            stop = min(start + step, int(rows))
            yield np.arange(start, stop), stop / rows


def block_rows(width: float) -> int:
    return max(1, int(BLOCK_VALUES / max(16, width)))
