"""Decides which networks share a step and how many threads they get, and trains them."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from math import ceil, prod

import torch

from dimsweep.inference.network import Convolution, Dense
from dimsweep.networks.descent import Descent
from dimsweep.networks.device import Placement, resolve
from dimsweep.networks.learner import Learner
from dimsweep.networks.trainer import fit_modules

# A CPU gains only by sharing each step's overhead, and loses that once a step outgrows its cache.
CPU_STEP_BYTES = 28 << 20
# These count the multiplications in one network's forward step.
OVERLAPPING_PRODUCTS = 2_000_000  # from here a step leaves Python for long enough to overlap
THREAD_PRODUCTS = 6_000_000  # the least that keeps one more thread busy
PADDED_PRODUCTS = 8_000_000  # from here, waiting for a larger fold costs more than sharing saves
LARGE_PRODUCTS = 60_000_000  # from here one network uses all the cores well


def train(learners: Sequence[Learner]) -> None:
    """Leave each learner with its best layers, or with the error that stopped it."""
    for name in dict.fromkeys(learner.task.device for learner in learners):
        _train_on(resolve(name), [each for each in learners if each.task.device == name])


def _train_on(placement: Placement, learners: Sequence[Learner]) -> None:
    cores, most = torch.get_num_threads(), max(map(_products, learners))
    # A step of a small network is hard to share out, so each core gets networks of its own.
    side_by_side = placement.device.type == "cpu" and OVERLAPPING_PRODUCTS <= most < LARGE_PRODUCTS
    lanes = cores if side_by_side else 1
    planned = sorted(groups(learners, placement, lanes), key=_work, reverse=True)
    lanes = min(lanes, len(planned))

    def descent(group: list[Learner]) -> Descent:
        products = max(map(_products, group))
        useful = cores if products >= LARGE_PRODUCTS else products // THREAD_PRODUCTS
        torch.set_num_threads(max(1, min(cores // lanes, useful)))  # OpenMP keeps it per thread
        return Descent(group, placement.device)

    try:
        fit_modules([partial(descent, group) for group in planned], lanes)
    finally:
        torch.set_num_threads(cores)


def groups(
    learners: Sequence[Learner], placement: Placement, lanes: int = 1
) -> Iterator[list[Learner]]:
    """Lists of learners that can share their steps, and that fit in memory `lanes` at a time."""
    device = placement.device
    alike: dict[Hashable, list[Learner]] = defaultdict(list)
    for learner in learners:
        layout = tuple(_layout(layer, device) for layer in learner.layers)
        mixes_rows = device.type == "cuda" or _products(learner) < PADDED_PRODUCTS
        task = learner.task.kind() if mixes_rows else learner.task
        alike[task, layout, learner.recipe.batch_size, learner.recipe.solver].append(learner)
    budget = placement.free_bytes() // (2 * lanes)
    if device.type == "cpu":
        budget = min(budget, CPU_STEP_BYTES)
    for members in alike.values():
        members.sort(key=lambda each: ([layer.activation for layer in each.layers], each.steps))
        size = max(1, min(budget // max(map(_step_bytes, members)), ceil(len(learners) / lanes)))
        yield from (members[start : start + size] for start in range(0, len(members), size))


def _work(group: list[Learner]) -> int:
    return sum(_products(learner) * learner.steps * learner.recipe.epochs for learner in group)


def _products(learner: Learner) -> int:
    """About how many multiplications one forward step takes."""
    per_row = sum(
        layer.weights.size * (prod(layer.source[:2]) if isinstance(layer, Convolution) else 1)
        for layer in learner.layers
    )
    return learner.recipe.batch_size * per_row


def _layout(layer: Dense, device: torch.device) -> Hashable:
    if isinstance(layer, Convolution):
        return (*layer.source, *layer.target)
    # Padding is nearly free on a GPU. On a CPU it goes no further than the next power of two.
    return (len(layer.bias) - 1).bit_length() if device.type == "cpu" else None


def _step_bytes(learner: Learner) -> int:
    """About six float32 copies of the weights, and three of each layer's values for a batch."""
    weights = sum(layer.weights.size for layer in learner.layers)
    values = sum(layer.cells for layer in learner.layers) * learner.recipe.batch_size
    return 4 * (6 * weights + 3 * values)
