"""Estimators that are not dimsweep's own, stored with skops instead of pickle."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from .blocks import Array
from .step import Coder, Predictor, Step


@dataclass(frozen=True, eq=False)
class Archive(Step):
    content: Array  # the bytes of a skops file
    types: list[str]  # those in it that skops does not trust unasked

    @classmethod
    def of(cls, estimator: Any) -> "Archive":
        import skops.io  # late, because it imports torch

        content = skops.io.dumps(estimator)
        return cls(np.frombuffer(content, np.uint8), skops.io.get_untrusted_types(data=content))

    @cached_property
    def estimator(self) -> Any:
        import skops.io

        return skops.io.loads(self.content.tobytes(), trusted=self.types)

    def __getstate__(self) -> dict[str, Any]:
        return {"content": self.content, "types": self.types}


@dataclass(frozen=True, eq=False)
class ForeignCoder(Coder):
    thread_safe: ClassVar[bool] = False

    archive: Archive

    def encode(self, rows: Array) -> Array:
        codes = self.archive.estimator.transform(np.array(rows))  # it may write to its input
        return np.asarray(codes.toarray() if hasattr(codes, "toarray") else codes, dtype=float)

    def decode(self, codes: Array) -> Array | None:
        estimator = self.archive.estimator
        # KernelPCA has the method even when it was told not to learn the inverse.
        parts = [estimator, *(step for _, step in getattr(estimator, "steps", ()))]
        learnt = all(getattr(part, "fit_inverse_transform", True) for part in parts)
        if learnt and hasattr(estimator, "inverse_transform"):
            rows = np.asarray(estimator.inverse_transform(codes))
            # FunctionTransformer hands a code back as it is, and calls that its inverse.
            if rows.shape[1] == getattr(estimator, "n_features_in_", rows.shape[1]):
                return rows
        return None


@dataclass(frozen=True, eq=False)
class ForeignPredictor(Predictor):
    archive: Archive

    def predict(self, codes: Array) -> Array:
        return np.asarray(self.archive.estimator.predict(np.array(codes)), dtype=int).ravel()

    def probabilities(self, codes: Array) -> Array | None:
        estimator = self.archive.estimator
        if hasattr(estimator, "predict_proba"):
            return np.asarray(estimator.predict_proba(np.array(codes)))
        return None
