"""A sweep's own MLflow run, the parent of its trials."""

from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cache
from itertools import count
from math import nan
from time import time

from dimsweep.tracking import descriptions, lineage, liveness, lookup, standings
from dimsweep.tracking.artifacts import check_artifact_root
from dimsweep.tracking.entries import MAX_KEY, log_batch, set_tag, storable, storable_tags
from dimsweep.tracking.records import FORMAT_VERSION, Run, Tag
from dimsweep.tracking.store import Store
from dimsweep.tracking.views import save_views
from dimsweep.tracking.writer import Measurement

SHOWN_OF_NAME = 20  # characters, in MLflow's table


@dataclass(frozen=True)
class SweepAbout:
    """What is known about a sweep before its first trial."""

    experiment: str
    name: str  # starts with the dataset
    key: str
    tags: dict[str, str]
    metric: str  # which ranks its trials
    swept: list[str]  # the dotted keys of the settings that it varies


class SweepLog:
    """Creates the sweep's run, or reopens `earlier`. `close` or `release` must follow."""

    def __init__(self, store: Store, about: SweepAbout, earlier: Run | None) -> None:
        self._store, self._about = store, about
        self._read_run = cache(store.run)
        experiment = store.open_experiment(about.experiment)
        check_artifact_root(store, store.experiment(experiment))
        tags = about.tags | {
            Tag.OWNER: liveness.owner(store),
            Tag.HEARTBEAT: str(time()),
            Tag.OPENED: str(time()),
            Tag.CONCLUDED: "",
        }
        with store.writer.together():
            self.run = self._reopened(earlier, tags) if earlier else self._created(experiment, tags)
            self._describe(None, {})
        self._while_open = ExitStack()
        self._while_open.enter_context(liveness.heartbeat(store, self.run))

    def _created(self, experiment: str, tags: dict[str, str]) -> Run:
        tags |= {Tag.ROLE: "sweep", Tag.KEY: self._about.key, Tag.FORMAT: FORMAT_VERSION}
        taken = [sweep.name for sweep in lookup.sweeps(self._store)]
        name = distinct_name(storable(self._about.name, MAX_KEY), taken)
        tags = storable_tags(lineage.origin_tags() | tags)
        return self._store.writer.create_run(experiment, name, tags)

    def _reopened(self, sweep: Run, tags: dict[str, str]) -> Run:
        """Its earlier answer is withdrawn, since further trials may change it."""
        store = self._store
        log_batch(store, sweep, tags=tags)
        store.writer.set_status(sweep, "RUNNING")
        sweep.status = "RUNNING"
        self._withdraw_numbers(sweep, keep={})
        for run in store.runs([sweep.experiment_id], {Tag.answer_of(sweep.id): None}):
            self._mark(sweep, run, None)
        return sweep

    def _withdraw_numbers(self, sweep: Run, keep: dict[str, float]) -> None:
        # MLflow cannot delete a metric, but it shows and sorts NaN as no value.
        stale = [Measurement(name, nan) for name in sweep.metrics if name not in keep]
        self._store.writer.log(sweep, stale, {}, {})
        for name, *_ in stale:
            del sweep.metrics[name]

    def _mark(self, sweep: Run, run: Run, titles: str | None) -> None:
        text = descriptions.of_trial(run.tags.get(Tag.DESCRIPTION, ""), sweep, titles)
        if titles:  # the tag says whether the description needs taking back, so it outlasts it
            set_tag(self._store, run, Tag.answer_of(sweep.id), f"★ {titles}")
        set_tag(self._store, run, Tag.DESCRIPTION, text)
        if not titles:
            set_tag(self._store, run, Tag.answer_of(sweep.id), None)

    def _describe(self, answer: str | None, marks: dict[str, Run]) -> None:
        store, sweep, concluded = self._store, self.run, answer is not None
        save_views(store, sweep, self._about.metric, self._about.swept, concluded=concluded)
        log_batch(store, sweep, tags={Tag.DESCRIPTION: descriptions.of_sweep(sweep, answer, marks)})
        current = store.experiment(sweep.experiment_id).tags.get(Tag.DESCRIPTION, "")
        if text := descriptions.of_experiment(current, sweep, concluded=concluded):
            store.writer.tag_experiment(sweep.experiment_id, Tag.DESCRIPTION, text)

    def adopt(self, run: Run, tags: dict[str, str]) -> None:
        """Make a finished run of another sweep a trial of this one. `tags` are stored as given."""
        with self._store.writer.together():
            for key, text in tags.items():
                set_tag(self._store, run, key, text)
            self._become_parent(run)

    def _become_parent(self, run: Run) -> None:
        """MLflow lists a run under one parent. Its description keeps the way to the former one."""
        if run.tags[Tag.PARENT] == self.run.id:
            return
        former = self._read_run(run.tags[Tag.PARENT])
        if former and Tag.answer_of(former.id) not in run.tags:
            self._mark(former, run, None)
        set_tag(self._store, run, Tag.PARENT, self.run.id)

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
        store, sweep = self._store, self.run
        with store.writer.together():
            self._withdraw_numbers(sweep, keep=numbers)
            # Read anew: reopening changed some, and a user may have edited a description.
            stored = {run.id: run for run in lookup.members(store, sweep)}
            members = [stored.get(run.id, run) for run in members]
            marks = {mark: marks[mark] for mark in sorted(marks, key=lambda mark: mark != "best")}
            self._place(members, marks)
            for dataset in dict.fromkeys(map(lineage.dataset_of, members)):
                store.writer.log_dataset(sweep, dataset)
            self._describe(note, marks)
            metrics = [(name, value, 0) for name, value in numbers.items()]
            log_batch(store, sweep, metrics=metrics, tags={Tag.CONCLUDED: basis})

    def _place(self, members: list[Run], marks: dict[str, Run]) -> None:
        """Give each member its ranks, its marks, and this sweep as its parent."""
        sweep = self.run
        table = standings.table_order(members, marks.values(), self._about.metric)
        drawn = {run.id: n for n, run in enumerate(standings.chart_order(table, marks.values()))}
        digits = len(str(len(table)))  # tags sort as text
        for number, run in enumerate(table):
            self._become_parent(run)
            tags = {
                Tag.rank_in(sweep.id): f"{number + 1:0{digits}}",
                Tag.drawn_in(sweep.id): f"{drawn[run.id] + 1:0{digits}}",
            }
            if not tags.items() <= run.tags.items():
                log_batch(self._store, run, tags=tags)
            titles = [
                descriptions.MARK_TITLES.get(mark, mark)
                for mark, marked in marks.items()
                if marked.id == run.id
            ]
            is_shared = sum(key.startswith(Tag.member_of("")) for key in run.tags) > 1
            if titles or is_shared or Tag.answer_of(sweep.id) in run.tags:
                self._mark(sweep, run, ", ".join(titles) or None)

    def save_clock(self, seconds: float) -> None:
        """Record the time spent on this sweep, over all its starts."""
        log_batch(self._store, self.run, tags={Tag.SECONDS: f"{seconds:.1f}"})

    def close(self, status: str) -> None:
        """End the run with this MLflow status, and any trial that is still open as KILLED."""
        with self._while_open:
            with self._store.writer.together():
                liveness.close_open_trials(self._store, self.run)
                self._store.writer.set_status(self.run, status)
            self.run.status = status

    def release(self) -> None:
        """Stop the heartbeat. What an error left open is closed, if the store can be written."""
        with self._while_open, suppress(Exception):  # else the next sweep closes it
            if self.run.status == "RUNNING":
                if self._store.is_server:
                    self._store.knock(retries=0)
                self.close("KILLED")


def distinct_name(name: str, taken: list[str]) -> str:
    """`name`, with a number after its first word if another sweep's starts in the same way."""
    starts = {other[:SHOWN_OF_NAME] for other in taken}
    dataset, _, rest = name.partition(" ")
    if name[:SHOWN_OF_NAME] not in starts:
        return name
    for number in count(2):
        room = SHOWN_OF_NAME - len(f" #{number}")
        first = dataset if len(dataset) <= room else f"{dataset[: room - 1]}…"
        numbered = f"{first} #{number} "
        if not any(f"{start} ".startswith(numbered) for start in starts):
            break
    return (numbered + rest).rstrip()[:MAX_KEY]
