"""Decides which networks share a step, and trains them."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

import torch

from dimsweep.inference.network import Convolution, Dense
from dimsweep.networks.descent import Descent
from dimsweep.networks.device import free_bytes
from dimsweep.networks.learner import Learner
from dimsweep.networks.objectives import Objective

# A CPU gains only by sharing each step's overhead, and loses that once a step outgrows its cache.
CPU_STEP_BYTES = 64 << 20


def train(learners: Sequence[Learner], objective: Objective) -> None:
    """Leave each learner with its best layers, or with the error that stopped it."""
    for group in groups(learners, objective.device):
        Descent(group, objective).run()


def groups(learners: Sequence[Learner], device: torch.device) -> Iterator[list[Learner]]:
    alike: dict[Hashable, list[Learner]] = defaultdict(list)
    for learner in learners:
        layout = tuple(_layout(layer, device) for layer in learner.layers)
        alike[layout, learner.plan.batch_size, learner.plan.solver].append(learner)
    for members in alike.values():
        members.sort(key=lambda learner: [layer.activation for layer in learner.layers])
        budget = free_bytes(device) // 2
        if device.type == "cpu":
            budget = min(budget, CPU_STEP_BYTES)
        size = max(1, budget // max(map(_step_bytes, members)))
        yield from (members[start : start + size] for start in range(0, len(members), size))


def _layout(layer: Dense, device: torch.device) -> Hashable:
    if isinstance(layer, Convolution):
        return (*layer.source, *layer.target)
    # Padding is nearly free on a GPU. On a CPU it goes no further than the next power of two.
    return (len(layer.bias) - 1).bit_length() if device.type == "cpu" else None


def _step_bytes(learner: Learner) -> int:
    """About six float32 copies of the weights, and three of each layer's values for a batch."""
    weights = sum(layer.weights.size for layer in learner.layers)
    values = sum(layer.cells for layer in learner.layers) * learner.plan.batch_size
    return 4 * (6 * weights + 3 * values)
