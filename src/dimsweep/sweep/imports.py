"""Finds the source files that some modules are made of, without importing any."""

import ast
import importlib
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import resolve_name
from pathlib import Path

from dimsweep.digest import PACKAGE
from dimsweep.errors import InputError

_imported_as: dict[str, bytes] = {}  # the source that each user's module had when it was imported


@dataclass
class Reached:
    """All that some modules are or import."""

    ours: dict[str, bytes] = field(default_factory=dict)  # dimsweep's modules, and their source
    users: dict[str, Path] = field(default_factory=dict)  # those outside the environment
    installed_for_us: set[str] = field(default_factory=set)  # the packages that ours import
    installed_for_user: set[str] = field(default_factory=set)  # and those that the others need


def follow_imports(modules: Iterable[str], *, ours: Iterable[str] = ()) -> Reached:
    """From `modules`, which a config names, and from `ours`, which every trial runs."""
    reached, seen = Reached(), set()
    waiting = {(name, False) for name in modules} | {(name, True) for name in ours}
    while waiting:
        seen.add(item := waiting.pop())
        name, is_for_us = item
        top = name.partition(".")[0]
        if top in sys.stdlib_module_names or top == "__main__":
            continue
        if top == PACKAGE.name:
            if found := _our_module(name):
                reached.ours[name] = found[0]
                waiting |= {(each, True) for each in found[1]} - seen
        elif is_for_us:
            reached.installed_for_us.add(top)
        elif not _is_users(top):
            reached.installed_for_user.add(top)
        elif path := _source_file(name):
            reached.users[name] = path
            names = _imports(path.read_bytes(), name, path)
            if any(each.partition(".")[0] == PACKAGE.name for each in names):
                reached.installed_for_user.add(PACKAGE.name)
            waiting |= {(each, False) for each in names} - seen
    return reached


def forget_edited(modules: list[str]) -> None:
    """Have the user's modules imported afresh, unless they are known to match their files.

    In a notebook, old code would otherwise run and be recorded under the new code's identity.
    """
    # As under `python -m`, so that a module beside the user's conf/ is found.
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    importlib.invalidate_caches()
    if "__main__" in modules:
        raise InputError(
            "An estimator defined in a script or notebook cannot be stored with its model. "
            "Put it in a module of its own, in this folder."
        )
    theirs = [name for name in modules if name.partition(".")[0] != PACKAGE.name]
    paths = follow_imports(theirs).users
    sources = {name: path.read_bytes() for name, path in paths.items()}
    if not sources.items() <= _imported_as.items():
        for name, path in paths.items():
            sys.modules.pop(name, None)
            # Python trusts compiled code whose source has the same size and second.
            with suppress(OSError):
                Path(importlib.util.cache_from_source(str(path))).unlink()
        _imported_as.update(sources)


@cache
def _our_module(name: str) -> tuple[bytes, set[str]] | None:
    """Its source and imports as they were when first asked, which is the code that runs."""
    parts = name.split(".")[1:]
    # The root holds only the version, and each setting's value is in a trial's config anyway.
    if not parts or parts[0] == "settings":
        return None
    stem = PACKAGE.joinpath(*parts)
    for path in (stem.with_suffix(".py"), stem / "__init__.py"):
        if path.is_file() and path.name in _names_in(path.parent):  # some disks ignore case
            source = path.read_bytes()
            return source, _imports(source, name, path)
    return None


@cache
def _names_in(folder: Path) -> set[str]:
    return {path.name for path in folder.iterdir()}


def _is_users(top: str) -> bool:
    """Whether the package lies outside the environment, where its version says nothing."""
    spec = getattr(sys.modules.get(top), "__spec__", None) or PathFinder.find_spec(top)
    place = spec and (spec.origin or next(iter(spec.submodule_search_locations or ()), None))
    if not place:
        return False
    inside = Path(place).is_relative_to(sysconfig.get_path("purelib"))
    return not (inside or {"site-packages", "dist-packages"} & set(Path(place).parts))


def _source_file(name: str) -> Path | None:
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


def _imports(source: bytes, name: str, path: Path) -> set[str]:
    """The modules that it may import, early or late, and its own package."""
    parent = name.rpartition(".")[0]
    package = name if path.name == "__init__.py" else parent
    names = {parent or name}
    for node in _statements(ast.parse(source)):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):
                module = resolve_name("." * node.level + (node.module or ""), package)
                names.update([module, *(f"{module}.{alias.name}" for alias in node.names)])
    return names


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Unlike `ast.walk`, this passes over expressions, which are most of the tree."""
    for block in ("body", "orelse", "handlers", "finalbody", "cases"):
        for child in getattr(node, block, ()):
            yield child
            yield from _statements(child)
