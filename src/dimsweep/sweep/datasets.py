"""Loads each source once, and draws each partition once."""

from collections.abc import Callable
from dataclasses import fields
from functools import cache
from typing import Any

from dimsweep.config.targets import imported
from dimsweep.data.arrays import from_arrays
from dimsweep.data.dataset import Source
from dimsweep.data.splits.partition import Partition, partition_rows
from dimsweep.data.tables.preparation import fit_preparation
from dimsweep.digest import digest
from dimsweep.errors import InputError
from dimsweep.estimator import Shape
from dimsweep.inference.blocks import is_sparse
from dimsweep.settings.data import SplitSettings

SPLIT_KEYS = frozenset(setting.name for setting in fields(SplitSettings))
Loader = Callable[..., Source]  # takes a data option's settings, other than those of the split


class Datasets:
    def __init__(self, note: Callable[[str], None], given: Loader | None = None) -> None:
        """A `given` loader takes the place of the data option's `_target_`."""
        self._note = cache(note)
        self._given = given
        self._sources: dict[str, Source] = {}
        self._partitions: dict[str, Partition] = {}
        self.shape = cache(_shape)

    def of(self, config: dict[str, Any]) -> Partition:
        key = digest(config)
        if key not in self._partitions:
            source = self._load({name: config[name] for name in config.keys() - SPLIT_KEYS})
            self._note(source.summary)
            self._partitions[key] = partition_rows(source, **{n: config[n] for n in SPLIT_KEYS})
        return self._partitions[key]

    def _load(self, config: dict[str, Any]) -> Source:
        key = digest(config)
        if key not in self._sources:
            target = config.pop("_target_")
            load = self._given or imported(target, "the data loader")
            if load is from_arrays:
                raise InputError("data=arrays is for dimsweep.run_sweep. Use data=file for files.")
            try:
                self._sources[key] = load(**config)
            except TypeError as error:
                if "unexpected keyword" not in str(error):
                    raise
                raise InputError(
                    f"This data option has no setting {str(error).split()[-1]}."
                ) from None
        return self._sources[key]


def _shape(partition: Partition) -> Shape:
    """What every split offers at least. A fold that lacks a category has a feature fewer."""
    source, image_shape = partition.source, partition.source.schema.image_shape
    splits = [partition.smallest]
    if source.schema.text_columns:
        splits = [*partition.folds, partition.final]
    return Shape(
        len(partition.smallest.train),
        min(fit_preparation(source, split.train).width for split in splits),
        tuple(image_shape) if image_shape else None,
        len(source.classes),
        is_sparse(source.features),
    )
