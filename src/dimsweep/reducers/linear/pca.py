"""Principal component analysis."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from dimsweep.arrays import Array, Matrix
from dimsweep.errors import InputError
from dimsweep.estimator import Context, Findings, Reducer, Shape
from dimsweep.inference.blocks import is_sparse
from dimsweep.inference.linear import Projection
from dimsweep.reducers.linear.nested import check_k
from dimsweep.reducers.linear.sparse_moments import moments_of
from dimsweep.reducers.linear.spectrum import EXACT_SIDE, Spectrum, decompose
from dimsweep.settings.linear import PCASettings
from dimsweep.traits import Traits

DEFAULT_VARIANCE = 0.9
# On large sparse data, all the axes would take as much memory as the dense matrix.
SPARSE_K, MOST_SPARSE_AXES = 128, 1024
USEFUL_SPARSE_K = 512  # a wider code takes many times the bytes of the sparse row itself


class PCA(PCASettings, Reducer):
    """Keeps `k` components, those that explain a share `variance`, or those up to the `elbow`."""

    traits = Traits(nested=True, decodes=True, takes_sparse=True)
    size_settings = ("k", "variance", "elbow")
    spectrum_: Spectrum

    def useful_k(self, shape: Shape) -> int:
        largest = self.largest_k(shape)
        return min(largest, USEFUL_SPARSE_K) if shape.sparse else largest

    def settle(self, shape: Shape) -> dict[str, Any]:
        rules = (self.k is not None) + (self.variance is not None) + bool(self.elbow)
        if rules > 1:
            raise InputError("Set only one of reducer.k, reducer.variance and reducer.elbow.")
        if self.k is not None:
            check_k(self.k, self.largest_k(shape), shape)
        if self.variance is not None and not 0 < self.variance <= 1:
            raise InputError(f"reducer.variance={self.variance} must be a share, such as 0.9.")
        if rules:
            return {}
        return {"k": SPARSE_K} if _only_leading(shape) else {"variance": DEFAULT_VARIANCE}

    @classmethod
    def fit_together(
        cls, reducers: Sequence[Self], X: Matrix, context: Context
    ) -> list[Exception | None]:
        shape, moments = Shape(X.shape[0], X.shape[1], sparse=is_sparse(X)), moments_of(X)
        spectrum = context.earlier and context.earlier.spectrum_
        errors: list[Exception | None] = [None] * len(reducers)
        # The widest goes first, so that the others find their axes ready.
        for at, reducer in sorted(enumerate(reducers), key=lambda pair: -(pair[1].k or np.inf)):
            try:
                k = reducer.settle(shape).get("k", reducer.k)
                while needed := reducer._axes_needed(k, spectrum, shape):
                    spectrum = decompose(moments, needed)
            except InputError as error:
                errors[at] = error
                continue
            reducer.spectrum_, reducer.k_ = spectrum, k or reducer._choose_k(spectrum)
        return errors

    def _axes_needed(self, k: int | None, spectrum: Spectrum | None, shape: Shape) -> int:
        """How many axes to ask for next: 0 once `spectrum` has enough."""
        found = len(spectrum.axes) if spectrum else 0
        if k:
            needed = k
        elif not _only_leading(shape):
            needed = self.largest_k(shape)
        elif not spectrum or found < SPARSE_K:
            needed = SPARSE_K
        elif self._choose_k(spectrum) <= len(spectrum.known_variances):
            needed = self._choose_k(spectrum)
        elif found < MOST_SPARSE_AXES:
            needed = min(3 * found, MOST_SPARSE_AXES)
        else:
            raise InputError(
                f"reducer.variance={self.variance} is out of reach on sparse data of this size: "
                f"{found:,} components explain {1 - spectrum.rest / spectrum.total:.2f}. "
                "Give a smaller share, or reducer.k."
            )
        return needed if needed > found else 0

    def _choose_k(self, spectrum: Spectrum) -> int:
        variances = spectrum.known_variances
        if self.elbow:
            # The first second difference is centred on the second eigenvalue.
            return int(np.diff(variances, 2).argmax()) + 2 if len(variances) > 2 else 1
        wanted = (self.variance or DEFAULT_VARIANCE) * spectrum.total * (1 - 1e-12)
        return int(np.searchsorted(np.cumsum(variances), wanted)) + 1

    @property
    def step_(self) -> Projection:  # type: ignore[override]
        # Sliced on demand, so that many k's cross a process boundary as one spectrum.
        return Projection(self.spectrum_.mean, self.components_)

    @property
    def components_(self) -> Array:
        return self.spectrum_.axes[: self.k_]

    def findings(self, X: Matrix) -> Findings:
        variances = self.spectrum_.known_variances
        total = self.spectrum_.total or 1.0
        return Findings(
            metrics={"explained_variance": float(variances[: self.k_].sum() / total)},
            arrays={"variance_shares": (variances / total).astype(np.float32)},
        )


def _only_leading(shape: Shape) -> bool:
    side = min(shape.rows, shape.features)
    return shape.sparse and side > SPARSE_K and shape.rows * shape.features > EXACT_SIDE**2
