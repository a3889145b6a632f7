"""The rule that settles which way an axis points."""

import numpy as np

from dimsweep.arrays import Array


def axis_signs(axes: Array) -> Array:
    """(k, features) -> (k, 1): the factors, 1 or -1, that make each axis's largest entry positive.

    The rule is also scikit-learn's.
    """
    negative = -axes.min(axis=1, keepdims=True) > axes.max(axis=1, keepdims=True)
    return np.where(negative, -1, 1).astype(axes.dtype)
