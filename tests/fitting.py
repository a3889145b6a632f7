"""Fits trials as a sweep does, without a config or a store."""

from dimsweep.data.arrays import from_arrays
from dimsweep.data.splits.partition import partition_rows
from dimsweep.execution.dispatcher import Dispatcher
from dimsweep.execution.jobs import Progress
from dimsweep.execution.thread import ThreadExecutor


def partition_of(X, y, *, folds=None, test=0.2, **options):
    source = from_arrays(X, y, **options)
    return partition_rows(source, validation=None, test=test, seed=0, folds=folds)


def outcomes_of(trials):
    """By each trial's key."""
    dispatcher, outcomes = Dispatcher(ThreadExecutor, lambda progress: False, prunes=False), {}
    try:
        dispatcher.submit(trials)
        while len(outcomes) < len(trials):
            event = dispatcher.next_event(120)
            assert event, "no fit ended"
            if not isinstance(event, Progress):
                outcomes[event.key] = event
    finally:
        dispatcher.close()
    return outcomes
