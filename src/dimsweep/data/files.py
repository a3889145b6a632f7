"""Loads a user's own file or folder."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from dimsweep.data.dataset import Source
from dimsweep.data.reading import Reading
from dimsweep.data.sampling import read_samples
from dimsweep.data.source import build_source
from dimsweep.data.unseen import read_unseen
from dimsweep.errors import InputError


def load_file(
    path: str | Path,
    test_path: str | Path | None = None,
    labels_path: str | Path | None = None,
    test_labels_path: str | Path | None = None,
    **settings: Any,
) -> Source:
    """`settings` are the fields of `Reading`."""
    path, reading = Path(path).expanduser(), Reading(**settings)
    samples = read_samples(path, reading)
    if test_path is not None:
        test = read_unseen(test_path, samples.schema)
        if test.labels is None:
            raise InputError(
                f"{test_path} has no labels, so it cannot be data.test_path: "
                "give it to `dimsweep predict` after the sweep"
            )
        samples = samples.with_test_rows(test.data, test.labels)
        notes = [f"in the test rows, {note}" for note in test.notes]
        samples = replace(samples, notes=samples.notes + notes)
    return build_source(path.absolute().name, samples)
