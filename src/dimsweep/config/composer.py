"""Finds config files, and composes them with Hydra."""

from collections.abc import Sequence
from pathlib import Path

import yaml
from hydra.core.object_type import ObjectType
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, open_dict
from omegaconf.errors import OmegaConfBaseException

from dimsweep.config.internals import config_loader
from dimsweep.config.schema import register_schemas
from dimsweep.errors import InputError

_PACKAGE = Path(__file__).resolve().parents[1]

register_schemas()


def search_folders(name: str) -> list[Path]:
    """The user's own `conf` or `sweeps` folder, then dimsweep's: in a wheel, or in a checkout."""
    shipped = _PACKAGE / name if (_PACKAGE / name).is_dir() else _PACKAGE.parents[1] / name
    return [folder for folder in dict.fromkeys([Path.cwd() / name, shipped]) if folder.is_dir()]


class Composer:
    """Has a loader of its own, so that a caller's global Hydra state is left alone."""

    def __init__(self, config_dirs: Sequence[str] = (), config_name: str = "train") -> None:
        for path in config_dirs:
            if not Path(path).is_dir():
                raise InputError(f"The config folder {path} does not exist.")
        self.folders = [*(Path(path).resolve() for path in config_dirs), *search_folders("conf")]
        self._loader = config_loader(self.folders)
        self._options: dict[str, list[str]] = {}
        self._name = config_name

    def options(self, group: str) -> list[str]:
        if "." in group:  # a setting, and asking Hydra is slow
            return []
        if group not in self._options:
            self._options[group] = self._loader.get_group_options(group, ObjectType.CONFIG)
        return self._options[group]

    def groups(self) -> list[str]:
        return sorted(set(self._loader.list_groups("")) - {"hydra", "schema", "__pycache__"})

    def compose(self, overrides: list[str]) -> tuple[dict[str, str], DictConfig]:
        """The option chosen for each config group, and the config."""
        try:
            config = self._loader.load_configuration(self._name, overrides, RunMode.RUN, False)
        except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
            cause = " ".join(str(error.__cause__ or error).split("\n\n")[0].split())
            raise InputError(f"Cannot compose the config: {cause}") from None
        choices = config.hydra.runtime.choices.items()
        options = {
            group: name for group, name in choices if name and not group.startswith("hydra/")
        }
        if lacking := {"data", "reducer", "classifier"} - options.keys():
            group = min(lacking)
            raise InputError(f"The config chooses no {group}. Add {group}=... to its defaults.")
        with open_dict(config):
            del config["hydra"]
        return options, config
