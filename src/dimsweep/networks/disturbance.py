"""Noise on the inputs, dropout, and the random cuts that put a code in order.

NumPy draws a table of each once. A row then takes the stretch of a table that starts at its own
draw. That is quicker than drawing for every unit, and gives the same numbers on every device and
beside any other networks.
"""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from dimsweep.arrays import Array
from dimsweep.networks.device import place
from dimsweep.networks.learner import Learner, Recipe
from dimsweep.networks.stack import Stack

DRAWS = 1 << 16
LONGEST_CUT = 1.5  # times the code's width, so that some rows keep their whole code
CUT_SHIFT = 4  # makes the shortest cuts rarer, since their large losses would drown the others


def is_disturbed(learners: Sequence[Learner]) -> bool:
    recipes = [learner.recipe for learner in learners]
    return any(recipe.noise or recipe.dropout or recipe.ordered for recipe in recipes)


class Disturbance:
    def __init__(self, learners: Sequence[Learner], stack: Stack) -> None:
        depths, device = len(learners[0].layers), stack.weights.device
        self._dropout_depth, self._code_depth = depths - 2, depths // 2
        self._stack = stack
        seeds = [int(learner.random.integers(2**63)) for learner in learners]

        def table(draw: Callable[[Learner, np.random.Generator], Array], stream: int) -> Tensor:
            generators = (np.random.default_rng([seed, stream]) for seed in seeds)
            return place(np.array(list(map(draw, learners, generators)), np.float32), device)

        recipes = [learner.recipe for learner in learners]
        self._tables: dict[str, Tensor] = {}
        if any(recipe.noise for recipe in recipes):
            size = DRAWS + learners[0].task.training.features.shape[1]
            self._tables["noise"] = table(
                lambda learner, random: random.normal(0, learner.recipe.noise, size), 0
            )
        if any(recipe.dropout for recipe in recipes) and depths > 1:
            size = DRAWS + stack.width(self._dropout_depth)
            self._tables["dropout"] = table(
                lambda learner, random: _survivals(learner.recipe, random, size), 1
            )
        if any(recipe.ordered for recipe in recipes):
            self._tables["cuts"] = table(_cuts, 2)

    def noisy(self, inputs: Tensor, draws: Tensor | None) -> Tensor:
        """(networks or 1, rows, features) with each network's noise added."""
        if draws is None or "noise" not in self._tables:
            return inputs
        return _stretches(self._tables["noise"], draws, inputs.shape[2]).add_(inputs)

    def dropping(self, draws: Tensor | None, *, training: bool) -> dict[int, Tensor]:
        """What to multiply the inputs of some layers by, as `Stack.forward` takes it."""
        factors: dict[int, Tensor] = {}
        if draws is None:
            return factors
        if training and "dropout" in self._tables:
            width = self._stack.width(self._dropout_depth)
            factors[self._dropout_depth] = _stretches(self._tables["dropout"], draws, width)
        if "cuts" in self._tables:
            units = torch.arange(self._stack.width(self._code_depth), device=draws.device)
            kept = units < self._tables["cuts"].gather(1, draws)[..., None]
            factors[self._code_depth] = kept.float()
        return factors

    def keep(self, indices: list[int]) -> None:
        """Forget all but these networks."""
        self._tables = {name: table[indices] for name, table in self._tables.items()}


def _survivals(recipe: Recipe, random: np.random.Generator, size: int) -> Array:
    return np.asarray((random.random(size) >= recipe.dropout) / (1 - recipe.dropout))


def _cuts(learner: Learner, random: np.random.Generator) -> Array:
    """How many numbers of the code are kept. It is log-uniform, but for the shift."""
    if not learner.recipe.ordered:
        return np.full(DRAWS, np.inf)
    width = len(learner.layers[len(learner.layers) // 2].weights)
    low, high = np.log([1 + CUT_SHIFT, LONGEST_CUT * width + CUT_SHIFT])
    return np.asarray(np.floor(np.exp(random.uniform(low, high, DRAWS))) - CUT_SHIFT).clip(1)


def _stretches(table: Tensor, draws: Tensor, width: int) -> Tensor:
    """(networks, size) and (networks, rows) starts -> (networks, rows, width)."""
    offsets = torch.arange(0, table.numel(), table.shape[1], device=table.device)
    starts = (draws + offsets[:, None]).flatten()
    return table.view(-1).unfold(0, width, 1).index_select(0, starts).view(*draws.shape, width)
