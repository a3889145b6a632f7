"""Applies a model to each file of a Parquet folder, here or on Dask workers."""

from collections import deque
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from pyarrow.parquet import read_metadata

from dimsweep.applying.model import StoredModel
from dimsweep.applying.stream import Request, apply
from dimsweep.applying.tally import Tally
from dimsweep.data.formats import parquet_parts
from dimsweep.data.formats.faults import blaming
from dimsweep.errors import ClusterError, InputError, one_line

POLL_SECONDS = 0.2
MAX_ATTEMPTS = 3


@dataclass(frozen=True)
class Part:
    source: Path
    target: Path
    first_row: int  # among the rows of the whole folder


def apply_to_parts(
    model: StoredModel,
    request: Request,
    source: Path,
    target: Path,
    *,
    where: int | str | None,
    note: Callable[[str], None],
    advance: Callable[[float], None],
) -> Tally:
    """Writes a file below `target` for each part that has rows, under the part's own name.

    `where` is a number of local workers, a scheduler's address, or None for this process.
    """
    parts, rows = _parts(source, target, request.suffix)
    unjudged = replace(request, anyway=True)  # the folder is judged as a whole, below
    if where is None:
        tallies = (_apply_to(part, model, unjudged) for part in parts)
    else:
        tallies = _on_dask(parts, model, unjudged, where, note)
    total = Tally()
    with closing(tallies):
        for tally in tallies:
            total.add(tally)
            if not request.anyway:
                total.check_doubts(str(source), total.rows / rows)
            advance(total.rows / rows)
    return total


def _parts(source: Path, target: Path, suffix: str) -> tuple[list[Part], int]:
    files = parquet_parts(source)
    names = [file.relative_to(source).with_suffix(suffix) for file in files]
    if len(set(names)) < len(names):  # as from a.pq and a.parquet
        names = [Path(f"{file.relative_to(source)}{suffix}") for file in files]
    parts, rows = [], 0
    for file, name in zip(files, names, strict=True):
        with blaming(file):
            count = read_metadata(file).num_rows
        if count:
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            parts.append(Part(file.absolute(), (target / name).absolute(), rows))
            rows += count
    if not rows:
        raise InputError(f"{source} has no rows of data")
    return parts, rows


def _apply_to(part: Part, model: StoredModel, request: Request) -> Tally:
    with part.target.open("wb") as file:
        return apply(model, request, part.source, file, first_row=part.first_row)


def _apply_on_worker(part: Part, model_name: str, request: Request) -> Tally:
    from dimsweep.execution.worker import held

    for path in (part.source, part.target.parent):
        if not path.exists():
            raise ClusterError(
                f"A worker cannot see {path}. Keep the input and the output on a disk that every "
                "worker has at the same path, or use workers=N."
            )
    return _apply_to(part, held(model_name).content, request)


def _on_dask(
    parts: list[Part],
    model: StoredModel,
    request: Request,
    where: int | str,
    note: Callable[[str], None],
) -> Generator[Tally, None, None]:
    from dimsweep.execution.connection import Connection

    where = min(where, len(parts)) if isinstance(where, int) else where
    waiting = deque((part, 1) for part in parts)  # each with the number of its attempt
    running: dict[Any, tuple[Part, int]] = {}
    ended: SimpleQueue[Any] = SimpleQueue()
    with closing(Connection(where, note)) as cluster:
        cluster.want(len(parts))
        while waiting or running:
            while len(running) < cluster.slots() and waiting:
                name = cluster.hold("model", model, 0)
                future = cluster.submit(_apply_on_worker, waiting[0][0], name, request)
                running[future] = waiting.popleft()
                future.add_done_callback(ended.put)
            try:
                future = ended.get(timeout=POLL_SECONDS)
            except Empty:
                continue
            part, attempt = running.pop(future)
            if future.cancelled() and attempt < MAX_ATTEMPTS:
                waiting.appendleft((part, attempt + 1))
            else:
                yield _result(future, part)
                cluster.want(len(waiting) + len(running))


def _result(future: Any, part: Part) -> Tally:
    try:
        tally: Tally = future.result()
    except (InputError, ClusterError):
        raise
    except Exception as error:
        raise ClusterError(f"No worker could finish {part.source}: {one_line(error)}") from None
    return tally
