"""A stored model, which runs on the code that it carries, whichever dimsweep made it."""

import atexit
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import yaml

from dimsweep.applying.folding import folded
from dimsweep.arrays import Array
from dimsweep.errors import InputError
from dimsweep.inference.blocks import Matrix
from dimsweep.inference.front import Front

if TYPE_CHECKING:
    from dimsweep.applying.transformer import Compressor


@dataclass(frozen=True)
class CarriedCode:
    """A model's copy of `inference/`, and any modules of the user's that it needs."""

    loader: str  # the module that loads the model, inside that copy
    files: dict[str, bytes]  # by their paths below the folder that they are imported from

    def imported(self, folder: Path | None = None) -> Any:
        """The loader. `folder` holds the files, if they are on disk already."""
        package = self.loader.partition(".")[0]
        has_user_code = any(not name.startswith(f"{package}/") for name in self.files)
        if self.loader in sys.modules and not has_user_code:  # its name is a digest of its code
            return sys.modules[self.loader]
        if folder is None:
            folder = lasting_folder()
            for name, content in self.files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(content)
        sys.path.insert(0, str(folder))
        try:
            return import_module(self.loader)
        finally:
            if not has_user_code:  # else the first prediction imports from there
                sys.path.remove(str(folder))


class StoredModel:
    """Raw input in; the user's own labels, codes or reconstructions out.

    It has the methods of `dimsweep.inference.model.Model`. A pickle of it, such as joblib's, holds
    the whole model, and needs dimsweep but not the store.
    """

    front: Front
    classes: list[Any]
    k: int
    code_bytes: int
    code_names: list[str]
    predict: Callable[[Any], Array]
    predict_proba: Callable[[Any], Array]
    transform: Callable[[Any], Matrix]
    reconstruct: Callable[[Any], Array]
    pack: Callable[[Any], Array]
    unpack: Callable[[Array], Array]
    predict_codes: Callable[[Matrix], Array]
    predict_proba_codes: Callable[[Matrix], Array]
    reconstruct_codes: Callable[[Matrix], Array]

    def __init__(self, pipeline: Any, code: CarriedCode, run_id: str) -> None:
        self._pipeline, self._code, self.run_id = pipeline, code, run_id

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._pipeline, name)

    def __dir__(self) -> Iterable[str]:
        return {*super().__dir__(), *dir(self._pipeline)}

    def __repr__(self) -> str:
        return f"<dimsweep model {self.run_id[:8]}: {self.front.schema.width} columns to {self.k}>"

    def __reduce__(self) -> tuple[Any, ...]:
        # Pickle makes the call before it reads the state, whose classes are in the carried code.
        return _blank, (type(self), self._code), vars(self)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Nothing changes a model, so scikit-learn's clones can share it."""
        return self

    @property
    def transformer(self) -> "Compressor":
        """A fitted scikit-learn transformer that gives this model's codes."""
        from dimsweep.applying.transformer import Compressor

        return Compressor(self)

    @property
    def rounds(self) -> bool:
        """Whether its codes have fewer bits than float32."""
        return self._pipeline.quantiser is not None

    @property
    def columns_read(self) -> Sequence[int]:
        """Where each column of the schema's matrix lay in the training input."""
        return self.front.schema.positions

    def doubts(self, matrix: Matrix) -> str | None:
        """Why the schema's matrix is plainly unlike the training rows, or None if it is not."""
        return self.front.doubts(matrix)

    def for_matrices(self) -> Self:
        """The same model for callers that have made the schema's matrix and weighed its doubts."""
        front = self._front_without_doubts()
        schema = type(front.schema)(len(front.preparation.fill))
        pipeline = replace(
            self._pipeline, front=folded(replace(front, schema=schema), self.reducer)
        )
        return type(self)(pipeline, self._code, self.run_id)

    def _front_without_doubts(self) -> Front:
        return replace(self.front, preparation=replace(self.front.preparation, profile=None))


class EarlierModel(StoredModel):
    """One that release 0.1 or 0.2 stored. It is given what its own code lacks."""

    rounds = False

    def __init__(self, pipeline: Any, code: CarriedCode, run_id: str) -> None:
        super().__init__(pipeline, code, run_id)
        encoder = pipeline.tuned_encoder or pipeline.reducer
        self.k = encoder.encode(np.zeros((1, self.front.preparation.width))).shape[1]
        self.code_bytes = 4 * self.k
        self.code_names = [f"code_{number}" for number in range(self.k)]

    @property
    def columns_read(self) -> Sequence[int]:
        return range(self.front.schema.width)

    def doubts(self, matrix: Matrix) -> None:
        """It kept no record of its training rows."""

    def _front_without_doubts(self) -> Front:
        return self.front

    def pack(self, data: Any) -> Array:
        return np.ascontiguousarray(self.transform(data), "<f4").view(np.uint8)

    def unpack(self, packed: Array) -> Array:
        return self._checked(np.ascontiguousarray(packed, np.uint8).view("<f4"), np.float32)

    def predict_codes(self, codes: Matrix) -> Array:
        return np.asarray(np.array(self.classes)[self.classifier.predict(self._checked(codes))])

    def predict_proba_codes(self, codes: Matrix) -> Array:
        probabilities: Array | None = self.classifier.probabilities(self._checked(codes))
        if probabilities is None:
            raise ValueError("this model's classifier gives no probabilities")
        return probabilities

    def reconstruct_codes(self, codes: Matrix) -> Array:
        unscaled = self.code_scaling.decode(self._checked(codes))
        rows = None if self.tuned_encoder else self.front.decode(unscaled, self.reducer)
        if rows is None:
            raise ValueError("nothing decodes this model's codes")
        return rows

    def _checked(self, codes: Matrix, dtype: type = np.float64) -> Array:
        numbers: Array = np.atleast_2d(np.asarray(codes, dtype))
        if numbers.shape[1:] != (self.k,) or not np.isfinite(numbers).all():
            raise ValueError(f"each code of this model is {self.k} finite numbers")
        return numbers


def read_model(folder: Path) -> StoredModel:
    """Does what `mlflow.pyfunc.load_model` would, without the second that its import takes."""
    description = yaml.safe_load((folder / "MLmodel").read_bytes())
    if "dimsweep_format" not in (description.get("metadata") or {}):
        raise InputError("it is not a model made by dimsweep")
    flavor = description["flavors"]["python_function"]
    home = folder.resolve() / flavor["code"]
    files = {path.relative_to(home).as_posix(): path.read_bytes() for path in home.rglob("*.py")}
    code = CarriedCode(flavor["loader_module"], files)
    pipeline = code.imported(home)._load_pyfunc(str(folder / flavor["data"])).get_raw_model()
    kind = StoredModel if hasattr(pipeline, "pack") else EarlierModel
    return kind(pipeline, code, description.get("run_id") or "")


def lasting_folder() -> Path:
    """A private folder that is deleted when this process ends."""
    folder = tempfile.mkdtemp(prefix="dimsweep-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def _blank(kind: type[StoredModel], code: CarriedCode) -> StoredModel:
    code.imported()
    return kind.__new__(kind)
