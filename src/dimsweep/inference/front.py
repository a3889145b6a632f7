"""From raw input to the scaled rows that a reducer reads."""

from dataclasses import dataclass

from .blocks import Array, in_blocks
from .inputs import Preparation, Schema
from .step import Coder, Step


@dataclass(frozen=True, eq=False)
class Front(Step):
    """Everything before the reducer."""

    schema: Schema
    preparation: Preparation
    scaling: Coder

    def scale(self, matrix: Array) -> Array:
        return self.scaling.encode(self.preparation.encode(matrix))

    def encode(self, matrix: Array, reducer: Coder) -> Array:
        width, threads = self.preparation.width, reducer.thread_safe
        return in_blocks(lambda b: reducer.encode(self.scale(b)), matrix, width, threads=threads)

    def decode(self, codes: Array, reducer: Coder) -> Array | None:
        """Back to the input's own units."""
        scaled = reducer.decode(codes)
        return None if scaled is None else self.scaling.decode(scaled)
