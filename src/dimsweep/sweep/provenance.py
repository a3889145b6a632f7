"""Identifies the code that computes a result, so that old runs never answer for edited code."""

import sys
from dataclasses import dataclass
from functools import cache
from importlib.metadata import packages_distributions, version

from dimsweep import __version__
from dimsweep.digest import NUMERICAL_CODE, digest, source_digest
from dimsweep.sweep.user_code import follow_imports
from dimsweep.tracking.model_files import Extras

NUMERICAL_LIBRARIES = ("numpy", "scipy", "scikit-learn", "torch", "pytorch-lightning")
_installed = cache(packages_distributions)
_version = cache(version)


@dataclass(frozen=True)
class Provenance:
    digest: str
    extras: Extras


@cache
def versions() -> dict[str, str]:
    libraries = (*NUMERICAL_LIBRARIES, "mlflow", "optuna", "hydra-core")
    own = {"dimsweep": __version__, "python": sys.version.split()[0]}
    return own | {name: _version(name) for name in libraries}


def provenance(modules: frozenset[str]) -> Provenance:
    """Of dimsweep's numerical code, and of the modules that define other estimators."""
    own, installed = follow_imports(modules)
    files = {
        "/".join(
            path.parts[-name.count(".") - 1 - (path.name == "__init__.py") :]
        ): path.read_bytes()
        for name, path in own.items()
    }
    libraries = {"skops"} if modules else set()
    for package in installed:
        libraries.update([package] if package == "dimsweep" else _installed().get(package, ()))
    pins = {name: _version(name) for name in (*NUMERICAL_LIBRARIES, *libraries)}
    code = digest(source_digest(*NUMERICAL_CODE), pins, files)
    return Provenance(code, Extras(files, frozenset(libraries)))
