"""The entry point that `mlflow.pyfunc.load_model` calls."""

from pathlib import Path
from typing import Any

from . import foreign, linear, neighbours, network  # noqa: F401  (a stored model names their steps)
from .blocks import Array
from .model import Model
from .step import load_step

METHODS = (
    *("predict", "predict_proba", "transform", "reconstruct", "pack"),
    *("unpack", "predict_codes", "predict_proba_codes", "reconstruct_codes"),
)


class Pyfunc:
    def __init__(self, model: Model) -> None:
        self._model = model

    def get_raw_model(self) -> Model:
        return self._model

    def predict(self, data: Any, params: dict[str, Any] | None = None) -> Array:
        method = (params or {}).get("method", "predict")
        if method not in METHODS:
            raise ValueError(f"method must be one of {', '.join(METHODS)}, not {method!r}")
        output: Array = getattr(self._model, method)(data)
        return output


def _load_pyfunc(data_path: str) -> Pyfunc:
    return Pyfunc(load_step(Path(data_path)))
