"""Minibatches for several networks at once, each from its own rows in its own order."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from dimsweep.arrays import Array
from dimsweep.inference.blocks import is_sparse
from dimsweep.networks.device import place
from dimsweep.networks.disturbance import DRAWS, is_disturbed
from dimsweep.networks.learner import Learner
from dimsweep.networks.tasks import Examples

SCORED_ROWS = 256  # at least so many go through at once where nothing is learnt
# Lightning spends longer between two calls of `training_step` than a small network does on a step.
STEPS_PER_CALL = 16


class Minibatch(NamedTuple):
    """The first axis runs over the networks. It has length 1 if all get the same rows."""

    features: Tensor  # (networks, rows, features), a copy that may be overwritten
    labels: Tensor | None = None  # (networks, rows)
    draws: Tensor | None = None  # (networks, rows): picks each row's noise and dropped units
    # (networks, rows), if some networks have fewer rows. It is 0 for the padding, and for the
    # other rows it is such that a mean over all rows is the mean over those.
    shares: Tensor | None = None


class DeviceRows:
    """Dense rows are kept on the device. Sparse ones go there one dense batch at a time."""

    def __init__(self, examples: Examples, device: torch.device) -> None:
        features, labels = examples.features, examples.labels
        self._device = device
        self._features = features if is_sparse(features) else place(features, device)
        self._labels = None if labels is None else place(labels.astype(np.int64), device)

    def features(self, index: Tensor) -> Tensor:
        """(networks, rows) row numbers -> (networks, rows, features)."""
        if isinstance(self._features, Tensor):
            chosen = self._features.index_select(0, index.flatten())
        else:
            chosen = place(self._features[index.flatten().cpu().numpy()].toarray(), self._device)
        return chosen.view(*index.shape, -1)

    def labels(self, index: Tensor) -> Tensor | None:
        return None if self._labels is None else self._labels[index]


class Feed:
    """Lightning's data loader: each pass over it is a newly shuffled epoch, in runs of
    (step, minibatch). A minibatch is gathered only when its turn comes.

    A network gets the same batches as it would alone. One with fewer rows than the others has its
    batches padded, and may get none in the last steps.
    """

    def __init__(self, learners: Sequence[Learner], device: torch.device) -> None:
        self._learners, self._device = list(learners), device
        self._steps = max(learner.steps for learner in learners)
        self._batch_size = learners[0].recipe.batch_size
        self._placed: dict[Examples, DeviceRows] = {}
        # Apart from the stream that shuffles, so that noise leaves the order of the rows alone.
        self._drawing = {learner: learner.random.spawn(1)[0] for learner in learners}

    def __len__(self) -> int:
        return math.ceil(self._steps / STEPS_PER_CALL)

    def __iter__(self) -> Iterator[Iterator[tuple[int, Minibatch]]]:
        examples = [learner.task.training for learner in self._learners]
        orders = [each.random.permutation(len(each.task.training)) for each in self._learners]
        draws = None
        if is_disturbed(self._learners):
            pairs = zip(self._learners, orders, strict=True)
            draws = [self._drawing[each].integers(DRAWS, size=len(order)) for each, order in pairs]
        sizes = _batch_sizes(orders, self._batch_size)
        steps = enumerate(self._cut(examples, orders, draws, sizes))
        for _ in range(len(self)):
            yield islice(steps, STEPS_PER_CALL)

    def held_out(self) -> Iterator[tuple[Minibatch, Tensor]]:
        """The validation rows, with the (networks,) share of each network's that a batch holds."""
        tasks = [learner.task for learner in self._learners]
        orders = [np.arange(len(task.validation or ())) for task in tasks]
        if not any(map(len, orders)):
            return
        sizes = _batch_sizes(orders, max(self._batch_size, SCORED_ROWS))
        portions = sizes / sizes.sum(axis=1, keepdims=True).clip(1)
        examples = [task.validation or task.training for task in tasks]
        # A row's draw is the same in every epoch, so that the losses compare.
        batches = self._cut(examples, orders, [order % DRAWS for order in orders], sizes)
        yield from zip(batches, place(portions.T, self._device), strict=True)

    def sample(self, examples: Examples) -> Minibatch:
        """One batch of evenly spaced rows, for one network."""
        order = np.arange(0, len(examples), math.ceil(len(examples) / SCORED_ROWS))
        return next(self._cut([examples], [order], None, np.array([[len(order)]])))

    def keep(self, indices: list[int]) -> None:
        """Forget all but these networks."""
        self._learners = [self._learners[index] for index in indices]
        self._drawing = {learner: self._drawing[learner] for learner in self._learners}
        if not indices:
            self._placed.clear()

    def _cut(
        self, examples: list[Examples], orders: list[Array], draws: list[Array] | None, sizes: Array
    ) -> Iterator[Minibatch]:
        """Each network's rows in its order, as batches of (networks, steps) `sizes`."""
        widths = sizes.max(axis=0)
        real = np.arange(widths.max()) < sizes[..., None]  # (networks, steps, rows)
        positions = _laid_out(orders, real)
        sources = [self._on_device(each) for each in examples]
        if len(set(sources)) == 1:
            sources = sources[:1]
            if (positions == positions[0]).all():  # networks with one seed share their batches
                positions = positions[:1]
        indices = self._by_step(positions, widths)
        drawn = self._by_step(_laid_out(draws, real), widths) if draws else None
        padded = (sizes < widths).any(axis=0)
        if padded.any():
            weights = real * (widths / sizes.clip(1))[..., None]
            shares = self._by_step(weights.astype(np.float32), widths)
        for step, index in enumerate(indices):
            yield Minibatch(
                _gathered(sources, index),
                sources[0].labels(index),  # networks that learn labels all have the same rows
                drawn[step] if drawn else None,
                shares[step] if padded[step] else None,
            )

    def _on_device(self, examples: Examples) -> DeviceRows:
        if examples not in self._placed:
            self._placed[examples] = DeviceRows(examples, self._device)
        return self._placed[examples]

    def _by_step(self, table: Array, widths: Array) -> list[Tensor]:
        """(networks, steps, rows) -> for each step, (networks, its width) on the device."""
        steps = place(table.swapaxes(0, 1), self._device).unbind()
        return [step[:, :width] for step, width in zip(steps, widths.tolist(), strict=True)]


def _batch_sizes(orders: Sequence[Array], largest: int) -> Array:
    """(networks, steps): each network's rows, in as few and as equal batches as will hold them."""
    rows = np.array([[len(order)] for order in orders])
    counts = -(-rows // largest)
    steps = np.arange(counts.max())
    size, left_over = np.divmod(rows, counts.clip(1))
    return np.where(steps < counts, size + (steps < left_over), 0)


def _laid_out(values: Sequence[Array], real: Array) -> Array:
    """Each network's values in the places where `real` is true, and 0 in the others."""
    table = np.zeros(real.shape, np.int64)
    table[real] = np.concatenate(values)
    return table


def _gathered(sources: Sequence[DeviceRows], index: Tensor) -> Tensor:
    if len(sources) == 1:
        return sources[0].features(index)
    pairs = zip(sources, index.split(1), strict=True)
    return torch.cat([source.features(own) for source, own in pairs])
