"""Applies a model to an input of any size, a batch at a time."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np

from dimsweep.applying.codes import code_batches
from dimsweep.applying.model import StoredModel
from dimsweep.applying.products import Batch, Maker, Output, Product
from dimsweep.applying.rows import row_batches
from dimsweep.applying.tally import Tally
from dimsweep.applying.writers import DENSE_CELLS, write
from dimsweep.arrays import Array
from dimsweep.errors import InputError
from dimsweep.inference.blocks import blocks


@dataclass(frozen=True)
class Request:
    product: Product
    suffix: str  # of the output's format
    from_codes: bool = False  # the input holds codes, and not rows
    anyway: bool = False  # go on, however unlike the training rows the input is
    encoding: str = "utf-8"  # of the input, if that is rows as text

    def coded_by(self, model: StoredModel) -> str:
        """The run whose codes the output will hold, or nothing if it holds something else."""
        return model.run_id if self.product in (Product.CODES, Product.NUMBERS) else ""


def apply(
    model: StoredModel,
    request: Request,
    source: Path,
    file: BinaryIO,
    *,
    first_row: int = 0,
    advance: Callable[[float], None] = lambda share: None,
) -> Tally:
    """Writes what `request` asks for to `file`, and tells `advance` the share that is done.

    `first_row` is the number of the input's first row, if that is a part of a larger one.
    """
    tally, maker = Tally(), Maker(model, request.product, from_codes=request.from_codes)
    if request.from_codes:
        batches = code_batches(source, model, first_row)
    else:
        batches = row_batches(source, model, first_row, request.encoding)

    def outputs() -> Iterator[Output]:
        for batch in _one_ahead(batches):
            tally.add(batch.tally)
            if not request.anyway:
                tally.check_doubts(str(source), batch.share)
            # Sparse rows may stay sparse, but nothing bounds what they are rebuilt as.
            width = maker.width if request.product is Product.RECONSTRUCTIONS else 1
            for rows in blocks(len(batch.keys), width, DENSE_CELLS):
                output = maker.make(batch.keys[rows], batch.values[rows])
                if batch.labels is not None and output.predicted is not None:
                    tally.add(_agreement(batch.labels[rows], output.predicted, model))
                yield output
            advance(batch.share)
        if not tally.rows:
            raise InputError(f"{source} has no rows of data")

    write(outputs(), request.suffix, file, request.coded_by(model))
    return tally


def _agreement(labels: Array, predicted: Array, model: StoredModel) -> Tally:
    if labels.dtype == object and np.equal(labels, None).all():  # type: ignore[call-overload]
        return Tally()
    from dimsweep.data.tables.labels import as_classes

    given = as_classes(labels, model.classes).tolist()
    hits = sum(label == guess for label, guess in zip(given, predicted.tolist(), strict=True))
    return Tally(labelled=len(given) - given.count(None), hits=hits)


def _one_ahead(batches: Iterator[Batch]) -> Iterator[Batch]:
    """Reads the next batch in another thread while this one is in use."""
    # Not from the start: two threads that import one library can each be handed half of it.
    batch = next(batches, None)
    if batch is None:
        return
    yield batch
    batch = next(batches, None)
    with ThreadPoolExecutor(1) as reader:
        while batch is not None:
            following = reader.submit(next, batches, None)
            yield batch
            batch = following.result()
