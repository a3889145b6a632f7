"""Decides which networks share a step, and trains them."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from math import ceil, prod

import torch

from dimsweep.inference.network import Convolution, Dense
from dimsweep.networks.descent import Descent
from dimsweep.networks.device import free_bytes
from dimsweep.networks.learner import Learner
from dimsweep.networks.objectives import Objective

# A CPU gains only by sharing each step's overhead, and loses that once a step outgrows its cache.
CPU_STEP_BYTES = 28 << 20
OVERLAPPING_PRODUCTS = 2_000_000
THREADED_PRODUCTS = 60_000_000


def train(learners: Sequence[Learner], objective: Objective) -> None:
    """Leave each learner with its best layers, or with the error that stopped it."""
    device, cores = objective.device, torch.get_num_threads()
    large = any(_products(learner) >= THREADED_PRODUCTS for learner in learners)
    # A step of a small network is too short to share out, so each core gets networks of its own.
    lanes = 1 if device.type == "cuda" or large or not any(map(_leaves_python, learners)) else cores
    batches = sorted(groups(learners, device, lanes), key=lambda group: -sum(map(_products, group)))

    def descend(group: list[Learner]) -> None:
        torch.set_num_threads(cores if large else 1)  # OpenMP keeps this for each thread
        Descent(group, objective).run()

    try:
        if min(lanes, len(batches)) == 1:
            for group in batches:
                descend(group)
        else:
            with ThreadPoolExecutor(lanes) as threads:
                list(threads.map(descend, batches))
    finally:
        torch.set_num_threads(cores)


def _products(learner: Learner) -> int:
    """About how many multiplications one forward step takes."""
    positions = (
        prod(each.source[:2]) if isinstance(each, Convolution) else 1 for each in learner.layers
    )
    per_row = sum(
        layer.weights.size * n for layer, n in zip(learner.layers, positions, strict=True)
    )
    return learner.plan.batch_size * per_row


def _leaves_python(learner: Learner) -> bool:
    """Whether a step spends long enough outside the interpreter for threads to overlap."""
    return _products(learner) >= OVERLAPPING_PRODUCTS


def groups(
    learners: Sequence[Learner], device: torch.device, lanes: int = 1
) -> Iterator[list[Learner]]:
    alike: dict[Hashable, list[Learner]] = defaultdict(list)
    for learner in learners:
        layout = tuple(_layout(layer, device) for layer in learner.layers)
        alike[layout, learner.plan.batch_size, learner.plan.solver].append(learner)
    for members in alike.values():
        members.sort(key=lambda learner: [layer.activation for layer in learner.layers])
        budget = free_bytes(device) // (2 * lanes)
        if device.type == "cpu":
            budget = min(budget, CPU_STEP_BYTES)
        size = max(1, min(budget // max(map(_step_bytes, members)), ceil(len(learners) / lanes)))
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
