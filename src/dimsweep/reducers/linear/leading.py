"""The first few eigenvectors of a large positive semi-definite matrix, by subspace iteration."""

from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike

from dimsweep.arrays import Array
from dimsweep.inference.threads import one_blas_thread

# On each residual, relative to its eigenvalue. It is also about the angle that is left, in radians.
TOLERANCES = {np.dtype(np.float32): 1e-5, np.dtype(np.float64): 1e-11}
FIRST_FORECAST = 3  # before this step, the values do not yet show how fast it converges


def block_size(count: int) -> int:
    """Each step gains the ratio of the last value wanted to the first one beyond the block."""
    return 2 * count + 16


def leading_eigenpairs(
    multiply: Callable[[Array], Array], size: int, count: int, dtype: DTypeLike, steps: int
) -> tuple[Array, Array] | None:
    """The `count` largest values and their vectors as rows, or None if `steps` will not do.

    Unlike Lanczos on one vector, a block cannot miss the copies of a repeated eigenvalue.
    """
    tolerance = TOLERANCES[np.dtype(dtype)]
    images = np.random.default_rng(0).standard_normal((size, block_size(count)))
    for step in range(1, steps + 1):
        with one_blas_thread():
            basis = np.linalg.qr(images).Q
        images = multiply(basis.astype(dtype)).astype(np.float64)
        with one_blas_thread():
            overlaps = basis.T @ images
            values, turn = np.linalg.eigh(overlaps + overlaps.T)
            values, turn = values[::-1] / 2, turn[:, ::-1][:, :count]
            if values[count - 1] <= tolerance * values[0]:  # rounding would decide the last ones
                return None
            residuals = np.linalg.norm(images @ turn - basis @ (overlaps @ turn), axis=0)
            error = (residuals / values[:count]).max()
            if error < tolerance:
                return values[:count], (basis @ turn).T
        rate = max(values[-1], 0) / values[count - 1]
        if step >= FIRST_FORECAST and error * rate ** (steps - step) > tolerance:
            break
    return None
