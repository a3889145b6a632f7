"""From raw input to the scaled rows that a reducer reads."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .blocks import Array, Matrix, dense, in_blocks
from .inputs import Schema
from .linear import Scaling
from .preparation import Preparation
from .profile import UnlikeTrainingWarning
from .step import Coder, Step


@dataclass(frozen=True, eq=False)
class Front(Step):
    """Everything before the reducer. A `matrix` is what `schema.to_matrix` gives."""

    schema: Schema
    preparation: Preparation
    scaling: Coder

    def scale(self, matrix: Matrix) -> Matrix:
        """(rows, columns) -> (rows, features), with no check on what the rows hold."""
        return self.scaling.encode(self.preparation.encode(self.schema.needed_of(matrix)))

    def doubts(self, matrix: Matrix) -> str | None:
        """Why these rows are plainly unlike the training rows, as a clause; None if they aren't."""
        if self.preparation.profile is None:
            return None
        schema, rows = self.schema, self.schema.needed_of(matrix)
        return self.preparation.profile.doubts(
            rows, lambda column: schema.name_of(schema.positions[column])
        )

    def encode(self, matrix: Matrix, reducer: Coder) -> Array:
        """(rows, columns) -> (rows, k). Warns if the rows are unlike the training rows."""
        if doubt := self.doubts(matrix):
            message = f"The input is unlike the model's training rows: {doubt}."
            warnings.warn(message, UnlikeTrainingWarning, stacklevel=3)

        def encode(block: Matrix) -> Array:
            scaled = self.scale(block)
            return reducer.encode(scaled if reducer.takes_sparse else dense(scaled))

        codes: Array = in_blocks(
            encode,
            matrix,
            self.preparation.width,
            threads=reducer.thread_safe,
            takes_sparse=self.scaling.takes_sparse and reducer.takes_sparse,
        )
        return codes

    def decode(self, codes: Array, reducer: Coder) -> Array | None:
        """Back to the input's own units."""
        scaled = reducer.decode(codes)
        return None if scaled is None else self.scaling.decode(scaled)

    def narrowed(self, kept: Sequence[int] | Array) -> "Front":
        """The front whose `scale` gives only the features at `kept`, in that order.

        Its schema asks only for the input columns behind them. Its methods take the matrix of
        either schema.
        """
        kept = np.asarray(kept, dtype=np.int64)
        preparation, columns = self.preparation.narrowed(kept)
        needed = [self.schema.positions[column] for column in columns.tolist()]
        scaling = self.scaling
        if isinstance(scaling, Scaling):
            scaling = replace(scaling, offset=scaling.offset[kept], scale=scaling.scale[kept])
        return Front(replace(self.schema, needed=needed), preparation, scaling)
