"""The text of `dimsweep train --help`, gathered from the config files themselves."""

import json
from pathlib import Path
from textwrap import fill
from typing import Any

from omegaconf import OmegaConf

from dimsweep.config.branch import Branch, flatten
from dimsweep.config.composer import Composer
from dimsweep.config.sweep_file import sweep_files

INTRODUCTION = """\
usage: dimsweep train [-m] [key=value ...]

  dimsweep train -m reducer=pca reducer.k=130:145
  dimsweep train -m data=digits reducer=pca,autoencoder reducer.k=4,8,16
  dimsweep train -m data=file data.path=table.csv reducer.k=1:10 data.folds=5

  -m, --multirun    sweep over a,b,c  a:b  a:b:step  range(a,b)  interval(a,b)
                    a:b includes both ends; interval() needs search.trials=N
  --cfg job         print the config and stop (also --resolve, --package NAME)
  --config-dir DIR  look for configs here too; ./conf and ./sweeps always are
  --help reducer=autoencoder
                    list the settings of that option"""


def _described(name: str, path: Path) -> str:
    first = next(iter(path.read_text(encoding="utf-8").splitlines()), "")
    purpose = first.lstrip("# ").rstrip(".") if first.startswith("#") else ""
    return fill(f"  {name:<21}{purpose}", 80, subsequent_indent=" " * 23)


def _settings(branch: Branch, group: str) -> str:
    """A line for each setting of a config group, or for each one outside the groups."""
    config: Any = OmegaConf.to_container(branch.config)
    lines = []
    for key, value in flatten(config).items():
        section = key.partition(".")[0]
        if group == (section if section in branch.options else "") and "_target_" not in key:
            shown = value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
            typed = f"{key.removeprefix(f'{group}.')}={shown}"
            line = f"  {typed:<20} {branch.declared(key).get('meaning', '')}"
            lines.append(fill(line, 80, subsequent_indent=" " * 23))
    return "\n".join(lines)


def train_help(composer: Composer, overrides: list[str]) -> str:
    files = {
        path.relative_to(folder).with_suffix("").as_posix(): path
        for folder in reversed(composer.folders)
        for path in sorted(folder.rglob("*.yaml"))
    }
    blocks = [INTRODUCTION]
    for group in composer.groups():
        options = [name for name in composer.options(group) if f"{group}/{name}" in files]
        blocks.append(
            "\n".join([f"{group}=", *(_described(o, files[f"{group}/{o}"]) for o in options)])
        )
    blocks.append("\n".join(["sweep=", *(_described(*item) for item in sweep_files().items())]))
    choices = [text for text in overrides if text.replace("=", "/") in files]
    branch = Branch("", *composer.compose(choices))
    for group, option in sorted(branch.options.items()):
        if settings := _settings(branch, group):
            blocks.append(f"Settings of {group}={option}, written {group}.NAME=VALUE\n{settings}")
    blocks.append(f"Other settings\n{_settings(branch, '')}")
    return "\n\n".join(blocks)
