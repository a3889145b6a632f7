"""A sweep's own MLflow run, the parent of the trials that it fits."""

from contextlib import ExitStack
from dataclasses import dataclass
from time import time

from dimsweep.tracking import liveness
from dimsweep.tracking.records import FORMAT_VERSION, Run, Tag
from dimsweep.tracking.store import Store, to_record
from dimsweep.tracking.trial_log import MAX_KEY, end_run, log_batch, storable
from dimsweep.tracking.views import save_views


@dataclass(frozen=True)
class SweepAbout:
    """What is known about a sweep before its first trial."""

    experiment: str
    name: str
    key: str
    tags: dict[str, str]
    metric: str  # which ranks its trials
    swept: list[str]  # the dotted keys of the settings that it varies


class SweepLog:
    """Creates the sweep's run, or reopens `earlier`. `close` or `release` must follow."""

    def __init__(self, store: Store, about: SweepAbout, earlier: Run | None) -> None:
        self._store, self._about = store, about
        tags = about.tags | {
            Tag.OWNER: liveness.owner(store),
            Tag.HEARTBEAT: str(time()),
            Tag.OPENED: str(time()),
            Tag.CONCLUDED: "",
        }
        if earlier:
            self.run = earlier
            log_batch(store, earlier, tags=tags)
            store.client.update_run(earlier.id, "RUNNING")
            earlier.status = "RUNNING"
        else:
            tags |= {Tag.ROLE: "sweep", Tag.KEY: about.key, Tag.FORMAT: FORMAT_VERSION}
            tags = {key: storable(text) for key, text in tags.items()}
            experiment = store.open_experiment(about.experiment)
            name = storable(about.name, MAX_KEY)
            self.run = to_record(store.client.create_run(experiment, None, tags, name))
        save_views(store, self.run, about.metric, about.swept)
        self._while_open = ExitStack()
        self._while_open.enter_context(liveness.heartbeat(store, self.run))

    def conclude(
        self,
        note: str,
        numbers: dict[str, float],
        marks: dict[str, Run],
        members: list[Run],
        basis: str,
    ) -> None:
        """Record the answer.

        `note` is Markdown, `numbers` become the run's metrics, `marks` are the runs that the
        answer names ("best", "smallest", ...), and `basis` identifies what it was built from.
        """
        metrics = [(name, value, 0) for name, value in numbers.items()]
        tags = {Tag.NOTE: note, Tag.CONCLUDED: basis}
        log_batch(self._store, self.run, metrics=metrics, tags=tags)

    def save_clock(self, seconds: float) -> None:
        """Record the time spent on this sweep, over all its starts."""
        log_batch(self._store, self.run, tags={Tag.SECONDS: f"{seconds:.1f}"})

    def close(self, status: str) -> None:
        """End the run with this MLflow status, and any trial that is still open as KILLED."""
        with self._while_open:
            liveness.close_open_trials(self._store, self.run)
            end_run(self._store, self.run, status)

    def release(self) -> None:
        """Stop the heartbeat, without touching a store that may be out of reach."""
        self._while_open.close()
