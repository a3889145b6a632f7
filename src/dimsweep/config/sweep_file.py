"""Named sweeps: lists of overrides in YAML files."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from dimsweep.config.composer import search_folders
from dimsweep.config.overrides import Override
from dimsweep.errors import InputError, suggestion

SECTIONS = ("overrides", "arms", "published")
MAX_PUBLISHED = 5000  # characters: each entry is stored as one tag


@dataclass(frozen=True)
class SweepFile:
    arms: dict[str, list[Override]] = field(default_factory=lambda: {"": []})
    # Each entry has an "arm", "metrics" and perhaps "where", the settings that it applies to.
    published: list[dict[str, Any]] = field(default_factory=list)


def sweep_files() -> dict[str, Path]:
    folders = reversed(search_folders("sweeps"))
    return {path.stem: path for folder in folders for path in sorted(folder.glob("*.y*ml"))}


def read_sweep_file(name: str) -> SweepFile:
    known = sweep_files()
    path = known.get(name, Path(name))
    if not path.is_file():
        raise InputError(f"There is no sweep file '{name}'. {suggestion(name, known)}")
    try:
        # This loader keeps every value as text, where YAML's own rules would read 10:20 as 620.
        content = yaml.load(path.read_bytes(), yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(content, dict):
        content = {"overrides": content}
    if unknown := content.keys() - set(SECTIONS):
        section = min(unknown)
        raise InputError(
            f"{path} has an unknown section '{section}'. {suggestion(section, SECTIONS)} "
            "Settings are list items under overrides, as in '- reducer.k=10:20'."
        )
    shared = _overrides(content.get("overrides", []), path)
    listed = content.get("arms") or {"": []}
    if isinstance(listed, list):
        listed = {f"arm{number}": arm for number, arm in enumerate(listed, 1)}
    if not isinstance(listed, dict):
        raise InputError(f"In {path}, arms must give a list of settings under each arm's name.")
    arms = {arm: shared + _overrides(lines, path) for arm, lines in listed.items()}
    return SweepFile(
        arms, [_published(entry, arms, path) for entry in content.get("published", [])]
    )


def _overrides(lines: Any, path: Path) -> list[Override]:
    if not isinstance(lines, list) or not all(isinstance(line, str) for line in lines):
        raise InputError(f"In {path}, write each setting as a list item: '- reducer.k=10:20'.")
    return [Override.read(line, from_file=True) for line in lines]


def _published(entry: Any, arms: dict[str, list[Override]], path: Path) -> dict[str, Any]:
    try:
        metrics = {name: float(value) for name, value in entry["metrics"].items()}
        arm, where = entry.get("arm", ""), dict(entry.get("where", {}))
    except (AttributeError, KeyError, TypeError, ValueError):
        raise InputError(
            f"In {path}, each published entry needs 'metrics', with a number under each name."
        ) from None
    if arm not in arms:
        raise InputError(f"In {path}, a published entry has no such arm. {suggestion(arm, arms)}")
    published = {"arm": arm, "where": where, "metrics": metrics}
    if len(json.dumps(published)) > MAX_PUBLISHED:
        raise InputError(f"In {path}, a published entry is too long. Split it into several.")
    return published
