"""Both halves of a fit in one call, for use without a sweep."""

from collections.abc import Iterator, Sequence

from dimsweep.data.dataset import Dataset
from dimsweep.trial.classify import fit_classifiers
from dimsweep.trial.prepared import Prepared
from dimsweep.trial.reduce import fit_reducers
from dimsweep.trial.types import Report, Result, Stopped, Trial


def fit_group(
    trials: Sequence[Trial], dataset: Dataset, report: Report = lambda trial, epoch: False
) -> Iterator[Result | Stopped]:
    """Yield each trial's outcome as it finishes, sharing what work can be shared."""
    for scaling in dict.fromkeys(trial.scaling for trial in trials):
        prepared = Prepared(dataset, scaling)
        group = [trial for trial in trials if trial.scaling == scaling]
        reducers = {}
        for outcome in fit_reducers(group, prepared, report):
            if isinstance(outcome, Stopped):
                yield outcome
            else:
                reducers[outcome.key] = outcome
        reduced = [trial for trial in group if trial.reducer_key in reducers]
        yield from fit_classifiers(reduced, reducers, prepared, report)
