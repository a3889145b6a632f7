"""Repeats a training step from a CUDA graph, which spares launching its kernels one by one."""

import os
from collections import Counter
from collections.abc import Callable

import torch
from torch import Tensor

Recording = tuple[Tensor, Callable[[], None]]  # the output, and a call that computes it again
WARM_UP_STEPS = 3  # libraries set up their workspaces in these, which they may not do in a graph


class Recorder:
    """torch wants a graph to be warmed up and captured on a stream beside the default one."""

    def __init__(self, device: torch.device) -> None:
        self._stream = torch.cuda.Stream(device)

    def warm_up(self, work: Callable[[], Tensor]) -> Tensor:
        usual = torch.cuda.current_stream(self._stream.device)
        self._stream.wait_stream(usual)
        with torch.cuda.stream(self._stream):
            output = work()
        usual.wait_stream(self._stream)
        return output

    def record(self, work: Callable[[], Tensor]) -> Recording:
        """Do the work once, and keep its kernels."""
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=self._stream, capture_error_mode="thread_local"):
            output = work()
        graph.replay()  # capturing computes nothing
        return output, graph.replay


def recorder(device: torch.device) -> Recorder | None:
    wanted = device.type == "cuda" and os.environ.get("DIMSWEEP_CUDA_GRAPHS") == "1"
    return Recorder(device) if wanted else None


class Replayed:
    """A step that depends on nothing but tensors, recorded once for each shape of its arguments.

    What it returns is overwritten by the next call.
    """

    def __init__(self, step: Callable[..., Tensor], recorder: Recorder) -> None:
        self._step, self._recorder = step, recorder
        self._calls: Counter[object] = Counter()
        self._recordings: dict[object, tuple[list[Tensor | None], Recording]] = {}

    def __call__(self, *arguments: Tensor | None) -> Tensor:
        shapes = tuple(None if each is None else each.shape for each in arguments)
        self._calls[shapes] += 1
        if self._calls[shapes] <= WARM_UP_STEPS:
            return self._recorder.warm_up(lambda: self._step(*arguments))
        if shapes not in self._recordings:
            slots = [None if each is None else each.clone() for each in arguments]
            recording = self._recorder.record(lambda: self._step(*slots))
            self._recordings[shapes] = slots, recording
            return recording[0]
        slots, (output, again) = self._recordings[shapes]
        for slot, argument in zip(slots, arguments, strict=True):
            if slot is not None and argument is not None:
                slot.copy_(argument)
        again()
        return output
