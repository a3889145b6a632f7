"""A stored model's encoder as a step of a scikit-learn pipeline."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from dimsweep.arrays import Array
from dimsweep.inference.blocks import Matrix

if TYPE_CHECKING:
    from dimsweep.applying.model import StoredModel


class Compressor(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A transformer that is fitted already. It stays so through `fit` and `clone`."""

    def __init__(self, model: "StoredModel") -> None:
        self.model = model

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Changes nothing, so that a pipeline fits only its other steps."""
        return self

    def transform(self, X: Any) -> Matrix:
        """Raw input, as the model takes it -> (rows, k) codes."""
        return self.model.transform(X)

    def inverse_transform(self, X: Any) -> Array:
        """(rows, k) codes -> (rows, features), in the input's own units."""
        return self.model.reconstruct_codes(X)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """A name for each number of the code. Original features keep their own."""
        return np.array(self.model.code_names, dtype=object)

    @property
    def n_features_in_(self) -> int:
        return self.model.front.schema.width

    @property
    def feature_names_in_(self) -> Array:
        if not self.model.front.schema.columns:
            raise AttributeError("The model was fitted on columns without names.")
        return np.array(self.model.front.schema.columns, dtype=object)

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = []
        return tags
