"""Loads each source once, and draws each split once."""

from collections.abc import Callable
from functools import cache
from typing import Any

from hydra.utils import get_object

from dimsweep.data.dataset import Dataset, Source
from dimsweep.data.splits.split import split_rows
from dimsweep.digest import digest
from dimsweep.errors import InputError

SPLIT_KEYS = ("validation", "test", "seed", "folds")


class Datasets:
    def __init__(self, note: Callable[[str], None], given: Source | None = None) -> None:
        self._note = cache(note)
        self._given = given
        self._sources: dict[str, Source] = {}
        self._datasets: dict[str, list[Dataset]] = {}

    def of(self, config: dict[str, Any]) -> list[Dataset]:
        """One for each fold."""
        key = digest(config)
        if key not in self._datasets:
            source = self._given or self._load({k: config[k] for k in config.keys() - SPLIT_KEYS})
            self._note(source.summary)
            splits = split_rows(source, **{k: config[k] for k in SPLIT_KEYS})
            self._datasets[key] = [Dataset(source, split) for split in splits]
        return self._datasets[key]

    def _load(self, config: dict[str, Any]) -> Source:
        key = digest(config)
        if key not in self._sources:
            target = config.pop("_target_")
            if target.endswith(".from_arrays"):
                raise InputError("data=arrays is for dimsweep.run_sweep. Use data=file for files.")
            try:
                self._sources[key] = get_object(target)(**config)
            except TypeError as error:
                if "unexpected keyword" not in str(error):
                    raise
                raise InputError(
                    f"This data option has no setting {str(error).split()[-1]}."
                ) from None
        return self._sources[key]
