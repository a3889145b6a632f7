"""Identifies the code that computes a result, so that old runs never answer for edited code."""

import ast
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.machinery import PathFinder
from importlib.metadata import packages_distributions, version
from importlib.util import resolve_name
from pathlib import Path

from dimsweep import __version__
from dimsweep.digest import NUMERICAL_CODE, digest, source_digest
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
    files: dict[str, bytes] = {}
    libraries = {"skops"} if modules else set()
    waiting, seen = set(modules), set()
    while waiting:
        name = waiting.pop()
        seen.add(name)
        top = name.partition(".")[0]
        if top in sys.stdlib_module_names or top == "__main__":
            continue
        if top == "dimsweep":
            libraries.add(top)
        elif not _is_users(top):
            libraries.update(_installed().get(top, ()))
        elif path := _source_file(name):
            package = name if path.name == "__init__.py" else name.rpartition(".")[0]
            content = files["/".join([*filter(None, package.split(".")), path.name])] = (
                path.read_bytes()
            )
            waiting |= {*_imports(content, package), name.rpartition(".")[0] or name} - seen
    pins = {name: _version(name) for name in (*NUMERICAL_LIBRARIES, *libraries)}
    return Provenance(
        digest(source_digest(*NUMERICAL_CODE), pins, files), Extras(files, frozenset(libraries))
    )


def _is_users(top: str) -> bool:
    """Whether the package lies outside the environment, where its version says nothing."""
    spec = getattr(sys.modules.get(top), "__spec__", None) or PathFinder.find_spec(top)
    place = spec and (spec.origin or next(iter(spec.submodule_search_locations or ()), None))
    if not place:
        return False
    inside = Path(place).is_relative_to(sysconfig.get_path("purelib"))
    return not (inside or {"site-packages", "dist-packages"} & set(Path(place).parts))


def _source_file(name: str) -> Path | None:
    """Found without importing anything."""
    spec, search = None, None
    for depth, _ in enumerate(parts := name.split("."), 1):
        prefix = ".".join(parts[:depth])
        spec = getattr(sys.modules.get(prefix), "__spec__", None) or PathFinder.find_spec(
            parts[depth - 1], search
        )
        if spec is None:
            return None
        search = list(spec.submodule_search_locations or ())
    return Path(spec.origin) if spec and spec.origin and spec.origin.endswith(".py") else None


def _imports(source: bytes, package: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):
                module = resolve_name("." * node.level + (node.module or ""), package)
                yield from (module, *(f"{module}.{alias.name}" for alias in node.names))
