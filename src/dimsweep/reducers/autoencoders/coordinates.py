"""The covariance that a linear autoencoder is solved on."""

import numpy as np

from dimsweep.arrays import Array
from dimsweep.reducers.linear.moments import Moments


class Coordinates:
    """With fewer rows than features they are in an orthonormal basis of the rows' span, which
    keeps the covariance small. Otherwise they are the features themselves.
    """

    def __init__(self, moments: Moments) -> None:
        X, self._basis = moments.X, None
        if len(X) < X.shape[1]:
            self._basis, triangle = np.linalg.qr((X - moments.mean).T)
            self.covariance: Array = triangle @ triangle.T / len(X)
        else:
            self.covariance = moments.scatter[1] / len(X)

    def to_features(self, directions: Array) -> Array:
        """(coordinates, n) -> (features, n)."""
        return directions if self._basis is None else np.asarray(self._basis @ directions)
