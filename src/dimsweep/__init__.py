"""Find how far a labelled dataset can be compressed before classification suffers."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dimsweep.api import FindResult, find, run_sweep
    from dimsweep.models import load_model

__all__ = ["FindResult", "find", "load_model", "run_sweep"]
__version__ = "0.3.0"

# MLflow reads this once, on import, so it cannot wait. A choice that the user has made wins.
if not {"MLFLOW_DISABLE_TELEMETRY", "DO_NOT_TRACK"} & os.environ.keys():
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"


def __getattr__(name: str) -> Any:
    """Late, so that `--help` imports no numerical library."""
    if name not in __all__:
        raise AttributeError(name)
    from dimsweep.interpreter import tuned_interpreter

    with tuned_interpreter():
        module = import_module("dimsweep.models" if name == "load_model" else "dimsweep.api")
    return getattr(module, name)


def __dir__() -> list[str]:
    """So that a notebook completes the names that are not imported yet."""
    return [*globals(), *__all__]
