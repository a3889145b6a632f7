"""Writes a model as an MLflow pyfunc that carries its own code.

`log_model` would import MLflow, and load the model to find out what is known here already.
"""

import json
import platform
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from dimsweep.digest import PACKAGE, source_digest
from dimsweep.inference.front import Front
from dimsweep.inference.model import FORMAT, Model
from dimsweep.inference.step import save_step
from dimsweep.tracking.writer import LoggedModel

BASE_REQUIREMENTS = ("mlflow", "numpy", "pandas", "scikit-learn", "threadpoolctl")
EXAMPLE = "input_example.json"
_version = cache(version)


@dataclass(frozen=True)
class Extras:
    """What estimators other than dimsweep's own need beside them."""

    files: Mapping[str, bytes] = field(default_factory=dict)  # the user's modules, by import path
    requirements: frozenset[str] = frozenset()


def write_model(
    model: Model, extras: Extras, run_id: str, logged: LoggedModel, folder: Path
) -> None:
    package, code = _inference_package()
    example_info, example = _example(model.front)
    description = {
        "artifact_path": logged.artifact_uri,
        "flavors": {
            "python_function": {
                "code": "code",
                "data": "data",
                "env": {"conda": "conda.yaml", "virtualenv": "python_env.yaml"},
                "loader_module": f"{package}.pyfunc",
                "python_version": platform.python_version(),
            }
        },
        "metadata": {"dimsweep_format": FORMAT},
        "mlflow_version": _version("mlflow"),
        "model_id": logged.id,
        "model_uuid": logged.id,
        "run_id": run_id,
        "saved_input_example_info": {"artifact_path": EXAMPLE, **example_info},
        "signature": _signature(model.classes),
        "utc_time_created": f"{datetime.now(UTC):%F %T.%f}",
    }
    files = {f"code/{name}": content for name, content in {**code, **extras.files}.items()}
    files |= _environment(extras.requirements)
    files |= {EXAMPLE: json.dumps(example).encode(), "MLmodel": yaml_text(description).encode()}
    for parent in {"data", *(name.rpartition("/")[0] for name in files)}:
        (folder / parent).mkdir(parents=True, exist_ok=True)
    save_step(model, folder / "data")
    for name, content in files.items():
        (folder / name).write_bytes(content)


def yaml_text(content: Any) -> str:
    return yaml.safe_dump(content, sort_keys=False, allow_unicode=True)


@cache
def _inference_package() -> tuple[str, dict[str, bytes]]:
    """Named by its content, so that neither dimsweep nor another model's copy can shadow it."""
    name = f"dimsweep_inference_{source_digest('inference')[:12]}"
    sources = (PACKAGE / "inference").glob("*.py")
    return name, {f"{name}/{source.name}": source.read_bytes() for source in sources}


def _signature(classes: list[Any]) -> dict[str, str | None]:
    """No input schema, as MLflow would hold callers to one dtype. The model checks its input."""
    label = {"b": "boolean", "i": "long", "f": "double"}.get(np.array(classes).dtype.kind, "string")
    method = {"name": "method", "type": "string", "default": "predict", "shape": None}
    return {
        "inputs": None,
        "outputs": json.dumps([{"type": label, "required": True}]),
        "params": json.dumps([method]),
    }


def _example(front: Front) -> tuple[dict[str, str], Any]:
    """MLflow's description of one row of input, and the row.

    It holds the values that fill gaps, so that no model gives away a row of the user's data.
    """
    schema = front.schema
    row: list[Any] = front.preparation.fill.round(4).tolist()
    categories = dict(zip(schema.text_columns, schema.categories, strict=True))
    for column in front.preparation.text_columns:
        row[column] = next(iter(categories[schema.positions[column]]), "")
    if schema.columns:
        names = schema.needed_names
        return {"type": "dataframe", "pandas_orient": "split"}, {"columns": names, "data": [row]}
    if schema.image_shape and len(row) == schema.width:
        row = np.reshape(row, schema.image_shape).tolist()
    if categories:
        return {"type": "dataframe", "pandas_orient": "values"}, {"data": [row]}
    return {"type": "ndarray", "format": "tf-serving"}, [row]


@cache
def _environment(extra: frozenset[str]) -> dict[str, bytes]:
    names = sorted({*BASE_REQUIREMENTS, *extra})
    pins = [f"{name}=={_version(name).split('+')[0]}" for name in names]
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
        "conda.yaml": yaml_text(conda).encode(),
        "python_env.yaml": yaml_text(virtualenv).encode(),
    }
