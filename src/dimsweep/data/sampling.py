"""Draws rows at random from an input that is too large, or of which `data.sample` wants fewer.

Each row has a key that looks random, and that follows from its group, or else from its number. The
rows with the lowest keys are the sample. So it is the same on every run and in every format, holds
whole groups, and can be drawn in one pass that keeps little more than the sample.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any
from zlib import adler32, crc32

import numpy as np

from dimsweep.arrays import Array
from dimsweep.data import memory
from dimsweep.data.array_samples import as_groups
from dimsweep.data.formats import open_stream, read
from dimsweep.data.formats.faults import blaming
from dimsweep.data.formats.stream import Stream
from dimsweep.data.label_file import LabelFile
from dimsweep.data.matrix import scrambled
from dimsweep.data.reading import Reading
from dimsweep.data.samples import Samples
from dimsweep.data.tables.labels import number_values
from dimsweep.errors import InputError
from dimsweep.inference.cells import as_number, distinct_texts
from dimsweep.wording import counted

SMALL_VALUES = 10_000_000  # such an input is read whole, so that all its rows are checked
MOST_ROWS, FEWEST_ROWS = 200_000, 100  # of a sample whose size was not given
MEMORY_SHARE = 1 / 8  # that such a sample may take
NO_LIMIT = np.iinfo(np.uint64).max


def read_samples(path: Path, reading: Reading) -> Samples:
    """The input's samples: all of them if they fit in memory, unless `reading.sample` is fewer."""
    if reading.sample is not None and reading.sample < 2:
        raise InputError(f"data.sample={reading.sample} is too few rows: give 2 or more")
    if (stream := open_stream(path, reading)) is None:
        return sample_of(read(path, reading).samples(reading), reading.sample)
    with blaming(path, reading.encoding):
        count = _streamed_count(path, stream, reading.sample)
    if count is not None:
        return _streamed(path, stream, reading, count)
    with blaming(path, reading.encoding):
        content = stream.whole()
    return sample_of(content.samples(reading), reading.sample)


def sample_of(samples: Samples, count: int | None) -> Samples:
    """At most `count` of these rows, in whole groups. None keeps them all."""
    total = len(samples.labels)
    if count is None or count >= total:
        return samples
    keys = _keys(np.arange(total), samples.groups)
    rows = np.flatnonzero(keys < _limit(keys, count))
    _check_drawn(len(rows), count)
    unlabelled = int((number_values(samples.labels[rows])[0] < 0).sum())
    return replace(
        samples,
        features=samples.features[rows],
        labels=samples.labels[rows],
        groups=None if samples.groups is None else samples.groups[rows],
        sides=None if samples.sides is None else samples.sides[rows],
        drawn=(rows, total),
        left_out=unlabelled if samples.left_out else 0,
        notes=[_note(len(rows), total, samples.groups is not None), *samples.notes],
    )


def _streamed_count(path: Path, stream: Stream, given: int | None) -> int | None:
    """How many rows to draw while streaming, or None to read the input whole."""
    rows, width = stream.size()
    needed = rows * width * memory.BYTES_PER_VALUE
    if given is not None:
        memory.check_fits(path, min(given, rows) * width, "set a smaller data.sample")
        small = rows * width <= SMALL_VALUES and needed <= memory.free_bytes()
        return None if small else given
    # Going by the machine's memory, and not by what is free, lets a repeated command resume.
    if needed <= min(memory.total_bytes() / 2, memory.free_bytes()):
        return None
    row_bytes = width * memory.BYTES_PER_VALUE
    count = int(min(MOST_ROWS, memory.total_bytes() * MEMORY_SHARE / row_bytes))
    count = round(count, 2 - len(str(count)))
    while count * row_bytes > memory.free_bytes():
        count //= 2
    if count < FEWEST_ROWS:
        memory.check_fits(path, rows * width, stream.cure)
        return None
    return count


def _streamed(path: Path, stream: Stream, reading: Reading, count: int) -> Samples:
    with blaming(path, reading.encoding):
        if reading.sample is None:
            stream.check(next(_data_blocks(stream)), reading)
        blocks, rows, total = _draw(stream, reading, count)
        _check_drawn(len(rows), count)
        content = stream.content(blocks)
    del blocks
    if (file := reading.labels) is not None:
        given = {each.name: getattr(file, each.name) for each in fields(LabelFile)}
        reading = replace(reading, labels=SampledLabels(**given, rows=rows, total=total))
    samples = content.samples(reading)
    if len(samples.labels) != len(rows):
        raise InputError(f"{path} has empty rows or totals among its rows of data: delete them")
    if len(rows) == total:
        return samples
    note = _note(len(rows), total, samples.groups is not None)
    if reading.sample is None:
        note += ", since all would not fit in memory (data.sample sets the size)"
    return replace(samples, drawn=(rows, total), notes=[note, *samples.notes])


def _draw(stream: Stream, reading: Reading, count: int) -> tuple[list[Any], Array, int]:
    """The blocks of the sample, the numbers of their rows, and how many rows there were."""
    held: list[tuple[Any, Array, Array]] = []  # block, row numbers, keys
    limit, total, added = NO_LIMIT, 0, 0

    def below_limit(block: Any, numbers: Array, keys: Array) -> list[tuple[Any, Array, Array]]:
        kept = np.flatnonzero(keys < np.uint64(limit))
        return [(block.take(kept), numbers[kept], keys[kept])] if len(kept) else []

    def pruned() -> list[tuple[Any, Array, Array]]:
        nonlocal limit
        if held:
            limit = min(limit, _limit(np.concatenate([keys for *_, keys in held]), count))
        return [kept for each in held for kept in below_limit(*each)]

    for block, numbers, groups in _with_groups(stream, reading):
        keys = _keys(numbers, groups)
        held += below_limit(block, numbers, keys)
        total += len(numbers)
        added += int((keys < np.uint64(limit)).sum())
        if added > count / 2:
            held, added = pruned(), 0
    held = pruned()
    rows = np.concatenate([np.arange(0), *(numbers for _, numbers, _ in held)])
    return [block for block, *_ in held], rows, total


def _with_groups(stream: Stream, reading: Reading) -> Iterator[tuple[Any, Array, Array | None]]:
    """Each block, with the numbers and the groups of its rows."""
    listed_groups = _listed_groups(stream, reading)
    wanted, start = reading.group is not None or reading.group_pattern is not None, 0
    for block in _data_blocks(stream):
        numbers = np.arange(start, start := start + len(block))
        if listed_groups is not None:
            yield block, numbers, listed_groups[numbers]
        else:
            yield block, numbers, stream.outline(block).groups(reading) if wanted else None


def _listed_groups(stream: Stream, reading: Reading) -> Array | None:
    """Every row's group, if the file of labels holds them. Joining needs a pass of its own."""
    file = reading.labels
    if file is None or file.groups is None:
        return None
    total, ids = 0, []
    for block in _data_blocks(stream):
        total += len(block)
        ids.append(stream.outline(block).ids(file))
    shared = [name for name in ids[0] if all(name in each for each in ids)] if ids else []
    groups = file.aligned(
        total, {n: np.concatenate([each[n] for each in ids]) for n in shared}
    ).groups
    return None if groups is None else as_groups(groups, reading)


def _data_blocks(stream: Stream) -> Iterator[Any]:
    blocks = (stream.only_data(block) for block, _ in stream.blocks())
    return (block for block in blocks if len(block))


@dataclass(frozen=True, eq=False, kw_only=True)
class SampledLabels(LabelFile):
    """The labels of a whole input, for a sample of it."""

    rows: Array
    total: int

    def aligned(
        self, rows: int, ids: Mapping[str, Sequence[str] | Array] | None = None
    ) -> LabelFile:
        whole = LabelFile.aligned(self, self.total, ids)
        if whole.joined_on is not None:
            return whole
        groups = None if whole.groups is None else whole.groups[self.rows]
        return replace(whole, values=whole.values[self.rows], groups=groups)


def _keys(numbers: Array, groups: Array | None) -> Array:
    """A row without a group is a group of its own."""
    if groups is None:
        return scrambled(numbers)
    codes, texts = distinct_texts(groups)
    # One block of a table may take 007 for a number, and another for text.
    spelled = [str(text if (n := as_number(text)) is None else n).encode() for text in texts]
    hashes = np.array([crc32(text) << 32 | adler32(text) for text in spelled], dtype=np.uint64)
    alone = np.array([text is None for text in texts])
    return scrambled(np.where(alone[codes], numbers.astype(np.uint64), hashes[codes]))


def _limit(keys: Array, count: int) -> int:
    """The highest bound below which at most `count` keys lie."""
    return int(np.partition(keys, count)[count]) if len(keys) > count else NO_LIMIT


def _check_drawn(drawn: int, count: int) -> None:
    if not drawn:
        raise InputError(f"no whole group fits in a sample of {count:,} rows: raise data.sample")


def _note(drawn: int, total: int, grouped: bool) -> str:
    note = f"a random sample of {drawn:,} of {counted(total, 'row')}"
    return f"{note} in whole groups" if grouped else note
