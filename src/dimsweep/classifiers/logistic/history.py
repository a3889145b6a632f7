"""The memory of L-BFGS, for several problems at once."""

from collections.abc import Callable

import numpy as np

from dimsweep.arrays import Array

NEGLIGIBLE = 1e-30  # the reciprocal of anything smaller might overflow float32


def dots(first: Array, second: Array) -> Array:
    """The dot product for each problem."""
    return np.asarray(np.vecdot(first.reshape(len(first), -1), second.reshape(len(first), -1)))


class History:
    """Each problem's latest steps, and the changes of its gradient over them.

    The two loops of L-BFGS are two triangular solves (Byrd, Nocedal and Schnabel 1994). With the
    triangle's inverse kept up to date, a direction takes a few products however long the memory.
    All vectors are (problems, ...), in the shape of the gradient.
    """

    def __init__(self, gradient: Array, length: int) -> None:
        problems, unknowns = len(gradient), gradient[0].size
        self._steps = np.empty((problems, length, unknowns), gradient.dtype)
        self._changes = np.empty_like(self._steps)
        self._products = np.zeros((problems, length, 1), gradient.dtype)  # step . change
        self._inverse = np.zeros((problems, length, length), gradient.dtype)
        self._added, self._shape = 0, gradient.shape[1:]

    def add(self, step: Array, change: Array) -> None:
        """Remember a pair in place of the oldest. One that shows no curvature counts as none."""
        slot = self._added % self._steps.shape[1]
        self._added += 1
        self._steps[:, slot] = step.reshape(len(step), -1)
        self._changes[:, slot] = change.reshape(len(step), -1)
        products = self._steps[:, : self._added] @ self._changes[:, slot, :, None]
        own = products[:, slot]
        reciprocal = np.divide(1, own, out=np.zeros_like(own), where=own > NEGLIGIBLE)
        inverse = self._inverse[:, : self._added, : self._added]
        inverse[:, slot] = 0
        inverse[:, :, slot] = 0
        inverse[:, :, slot] = (inverse @ products)[..., 0] * -reciprocal
        inverse[:, slot, slot] = reciprocal[:, 0]
        self._products[:, slot] = own

    def solve(self, gradient: Array, precondition: Callable[[Array], Array]) -> Array:
        """Apply the inverse Hessian that `precondition` guesses and the pairs correct."""
        used = slice(self._added)
        steps, changes = self._steps[:, used], self._changes[:, used]
        inverse, column = self._inverse[:, used, used], (len(gradient), -1, 1)
        amounts = inverse @ (steps @ gradient.reshape(column))
        vector = precondition(gradient - (amounts.mT @ changes).reshape(gradient.shape))
        rest = self._products[:, used] * amounts - changes @ vector.reshape(column)
        vector += (rest.mT @ inverse @ steps).reshape(gradient.shape)
        return vector

    def scale(self, precondition: Callable[[Array], Array]) -> Array:
        """The factor (problems,) by which `precondition` best fits the latest pair."""
        factors = np.ones(len(self._steps), self._steps.dtype)
        if self._added:
            slot = (self._added - 1) % self._steps.shape[1]
            change, seen = (
                self._changes[:, slot].reshape(-1, *self._shape),
                self._products[:, slot, 0],
            )
            guessed = dots(change, precondition(change))
            np.divide(seen, guessed, out=factors, where=np.minimum(seen, guessed) > NEGLIGIBLE)
        return factors

    def keep(self, problems: Array) -> None:
        self._steps, self._changes = self._steps[problems], self._changes[problems]
        self._products, self._inverse = self._products[problems], self._inverse[problems]
