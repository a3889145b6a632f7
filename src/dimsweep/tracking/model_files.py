"""Writes a model as an MLflow pyfunc that carries its own code."""

import platform
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from dimsweep.digest import PACKAGE, source_digest
from dimsweep.inference.model import FORMAT, Model
from dimsweep.inference.step import save_step

BASE_REQUIREMENTS = ("mlflow", "numpy", "pandas", "scikit-learn", "threadpoolctl")


@dataclass(frozen=True)
class Extras:
    """What estimators other than dimsweep's own need beside them."""

    files: Mapping[str, bytes] = field(default_factory=dict)  # the user's modules, by import path
    requirements: frozenset[str] = frozenset()


def write_model(model: Model, extras: Extras, run_id: str, folder: Path) -> None:
    """Faster by far than `log_model`, which would load the model to find out the same things."""
    from mlflow import models, pyfunc

    package, code = _inference_package()
    files = {f"code/{name}": content for name, content in {**code, **extras.files}.items()}
    for name, content in (files | _environment(extras.requirements)).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    (folder / "data").mkdir(exist_ok=True)
    save_step(model, folder / "data")
    description = models.Model(
        artifact_path="model",
        run_id=run_id,
        signature=_signature(np.array(model.classes).dtype.kind),
        metadata={"dimsweep_format": FORMAT},
    )
    pyfunc.add_to_model(
        description,
        loader_module=f"{package}.pyfunc",
        data="data",
        code="code",
        conda_env="conda.yaml",
        python_env="python_env.yaml",
    )
    description.save(str(folder / "MLmodel"))


@cache
def _inference_package() -> tuple[str, dict[str, bytes]]:
    """Named by its content, so that neither dimsweep nor another model's copy can shadow it."""
    name = f"dimsweep_inference_{source_digest('inference')[:12]}"
    sources = (PACKAGE / "inference").glob("*.py")
    return name, {f"{name}/{source.name}": source.read_bytes() for source in sources}


@cache
def _signature(label_kind: str) -> Any:
    from mlflow.models import ModelSignature
    from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema

    # No input schema: MLflow would hold callers to one dtype. The model checks its own input.
    label = {"b": "boolean", "i": "long", "f": "double"}.get(label_kind, "string")
    return ModelSignature(
        outputs=Schema([ColSpec(label)]),
        params=ParamSchema([ParamSpec("method", "string", "predict")]),
    )


@cache
def _environment(extra: frozenset[str]) -> dict[str, bytes]:
    names = sorted({*BASE_REQUIREMENTS, *extra})
    pins = [f"{name}=={version(name).split('+')[0]}" for name in names]
    python = platform.python_version()
    conda = {
        "channels": ["conda-forge"],
        "dependencies": [f"python={python}", "pip", {"pip": pins}],
    }
    virtualenv = {
        "python": python,
        "build_dependencies": ["pip"],
        "dependencies": ["-r requirements.txt"],
    }
    return {
        "requirements.txt": "".join(f"{pin}\n" for pin in pins).encode(),
        "conda.yaml": yaml.safe_dump(conda).encode(),
        "python_env.yaml": yaml.safe_dump(virtualenv).encode(),
    }
