"""Finds the user's own modules that an estimator is made of."""

import ast
import importlib
import re
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.machinery import PathFinder
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

from dimsweep.errors import InputError

_imported_as: dict[str, bytes] = {}  # the source that each module had when a sweep imported it


def follow_imports(modules: Iterable[str]) -> tuple[dict[str, Path], set[str]]:
    """The user's modules that these are or import, and the installed packages that those use."""
    own: dict[str, Path] = {}
    installed: set[str] = set()
    waiting, seen = set(modules), set()
    while waiting:
        name = waiting.pop()
        seen.add(name)
        top = name.partition(".")[0]
        if top in sys.stdlib_module_names or top == "__main__":
            continue
        if top == "dimsweep" or not _is_users(top):
            installed.add(top)
        elif path := _source_file(name):
            own[name], parent = path, name.rpartition(".")[0]
            package = name if path.name == "__init__.py" else parent
            waiting |= {*_imports(path.read_bytes(), package), parent or name} - seen
    return own, installed


def forget_edited(config: dict[str, Any]) -> None:
    """Have this config's modules imported afresh, unless they are known to match their files.

    In a notebook, old code would otherwise run and be recorded under the new code's identity.
    """
    # As under `python -m`, so that a module beside the user's conf/ is found.
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    importlib.invalidate_caches()
    modules = re.findall(r"'_target_': '([\w.]+)\.\w+'", repr(config))
    if "__main__" in modules:
        raise InputError(
            "An estimator defined in a script or notebook cannot be stored with its model. "
            "Put it in a module of its own, in this folder."
        )
    sources = {name: path.read_bytes() for name, path in follow_imports(modules)[0].items()}
    if not sources.items() <= _imported_as.items():
        for name in sources:
            sys.modules.pop(name, None)
        _imported_as.update(sources)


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
