"""Repeats a training step from a CUDA graph, which spares launching its kernels one by one."""

import os
from collections import Counter
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

Step = Callable[..., Tensor]
# Does the work once. Returns its output, and a call that does it again on the same memory.
Record = Callable[
    [Callable[[], Tensor], Sequence[torch.Generator]], tuple[Tensor, Callable[[], None]]
]
WARM_UP_STEPS = 3  # libraries set up their workspaces in these, which they may not do in a graph


def recorder(device: torch.device) -> Record | None:
    wanted = device.type == "cuda" and os.environ.get("DIMSWEEP_CUDA_GRAPHS") == "1"
    return _record_graph if wanted else None


class Replayed:
    """A step that depends on nothing but tensors, recorded once for each shape of its arguments.

    What it returns is overwritten by the next call.
    """

    def __init__(self, step: Step, generators: Sequence[torch.Generator], record: Record) -> None:
        self._step, self._generators, self._record = step, generators, record
        self._calls: Counter[object] = Counter()
        self._recordings: dict[object, tuple[list[Tensor], Tensor, Callable[[], None]]] = {}

    def __call__(self, *arguments: Tensor) -> Tensor:
        shapes = tuple(argument.shape for argument in arguments)
        self._calls[shapes] += 1
        if self._calls[shapes] <= WARM_UP_STEPS:
            return self._step(*arguments)
        if shapes not in self._recordings:
            slots = [argument.clone() for argument in arguments]
            output, again = self._record(lambda: self._step(*slots), self._generators)
            self._recordings[shapes] = slots, output, again
            return output
        slots, output, again = self._recordings[shapes]
        for slot, argument in zip(slots, arguments, strict=True):
            slot.copy_(argument)
        again()
        return output


def _record_graph(
    work: Callable[[], Tensor], generators: Sequence[torch.Generator]
) -> tuple[Tensor, Callable[[], None]]:
    graph = torch.cuda.CUDAGraph()
    for generator in generators:
        graph.register_generator_state(generator)
    with torch.cuda.graph(graph, capture_error_mode="thread_local"):
        output = work()
    graph.replay()  # capturing computes nothing
    return output, graph.replay
