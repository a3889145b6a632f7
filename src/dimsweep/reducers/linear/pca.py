"""Exact principal component analysis."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from dimsweep.arrays import Array
from dimsweep.errors import InputError
from dimsweep.estimator import Context, Findings, Reducer, Shape
from dimsweep.inference.linear import Projection
from dimsweep.reducers.linear.moments import Moments
from dimsweep.reducers.linear.spectrum import Spectrum, decompose
from dimsweep.settings.linear import PCASettings
from dimsweep.traits import Traits

DEFAULT_VARIANCE = 0.9


class PCA(PCASettings, Reducer):
    """Keeps `k` components, those that explain a share `variance`, or those up to the `elbow`."""

    traits = Traits(nested=True, decodes=True)
    size_settings = ("k", "variance", "elbow")
    spectrum_: Spectrum

    def settle(self, shape: Shape) -> dict[str, Any]:
        rules = (self.k is not None) + (self.variance is not None) + bool(self.elbow)
        if rules > 1:
            raise InputError("Set only one of reducer.k, reducer.variance and reducer.elbow.")
        limit = min(shape.rows, shape.features)
        if self.k is not None and not 1 <= self.k <= limit:
            raise InputError(
                f"reducer.k={self.k} does not fit data with {shape.features} feature(s) and "
                f"{shape.rows} training rows: choose k from 1 to {limit}."
            )
        if self.variance is not None and not 0 < self.variance <= 1:
            raise InputError(f"reducer.variance={self.variance} must be a share, such as 0.9.")
        return {} if rules else {"variance": DEFAULT_VARIANCE}

    @classmethod
    def fit_together(
        cls, reducers: Sequence[Self], X: Array, context: Context
    ) -> list[Exception | None]:
        for reducer in reducers:
            reducer.settle(Shape(*X.shape))
        needed = max(reducer.k or min(X.shape) for reducer in reducers)
        spectrum = context.earlier and context.earlier.spectrum_
        if not spectrum or len(spectrum.axes) < needed:
            spectrum = decompose(Moments(X, X.dtype), needed)
        for reducer in reducers:
            reducer.spectrum_ = spectrum
            reducer.k_ = reducer._choose_k(spectrum.variances)
        return [None] * len(reducers)

    def _choose_k(self, variances: Array) -> int:
        if self.k is not None:
            return self.k
        if self.elbow:
            # The first second difference is centred on the second eigenvalue.
            return int(np.diff(variances, 2).argmax()) + 2 if len(variances) > 2 else 1
        totals = np.cumsum(variances)
        wanted = (self.variance or DEFAULT_VARIANCE) * totals[-1] * (1 - 1e-12)
        return int(np.searchsorted(totals, wanted)) + 1

    @property
    def step_(self) -> Projection:  # type: ignore[override]
        # Sliced on demand, so that many k's cross a process boundary as one spectrum.
        return Projection(self.spectrum_.mean, self.components_)

    @property
    def components_(self) -> Array:
        return self.spectrum_.axes[: self.k_]

    def findings(self, X: Array) -> Findings:
        variances = self.spectrum_.variances
        total = self.spectrum_.total or 1.0
        return Findings(
            metrics={"explained_variance": float(variances[: self.k_].sum() / total)},
            arrays={"variance_shares": (variances / total).astype(np.float32)},
        )
