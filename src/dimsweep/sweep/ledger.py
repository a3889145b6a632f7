"""A sweep's parent run and its members: what is already done, and where the rest is written."""

import json
from dataclasses import asdict
from time import monotonic
from typing import Any, NotRequired, TypedDict, cast

from dimsweep.config.branch import CODE_BITS
from dimsweep.config.domains import Choices
from dimsweep.config.plan import Plan
from dimsweep.digest import digest
from dimsweep.selection.evidence import Evidence
from dimsweep.selection.ranking import Ranking
from dimsweep.selection.summary import Summary, summarise_by
from dimsweep.sweep.identity import versions
from dimsweep.sweep.planner import Planned, Planner, Setting
from dimsweep.tracking.artifacts import is_intact
from dimsweep.tracking.entries import MAX_KEY, set_tag, storable
from dimsweep.tracking.records import Run, Tag
from dimsweep.tracking.store import Store
from dimsweep.tracking.sweep_log import SweepAbout, SweepLog
from dimsweep.tracking.trial_log import TrialLog

MAX_INLINE = 100  # characters of one swept value in a member's tag


class Place(TypedDict):
    """Where a setting stands in its sweep. Each member carries this, so a search can resume."""

    number: int
    name: str  # a reused run is named by what another sweep swept
    arms: list[str]
    branch: int
    values: dict[str, Any]
    digests: NotRequired[dict[str, str]]  # only in the tag, for values that it cannot hold


def _encoded(place: Place) -> str:
    """A tag is short and public, so a long or secret choice is named by its digest."""
    values, digests = {}, {}
    for key, value in place["values"].items():
        text = json.dumps(value, default=repr)
        if storable(text, MAX_INLINE) == text and repr(json.loads(text)) == repr(value):
            values[key] = value
        else:
            digests[key] = digest(repr(value))
    return json.dumps({**place, "values": values, **({"digests": digests} if digests else {})})


def _decoded(tag: dict[str, Any], plan: Plan) -> Place:
    place = cast(Place, tag)
    for key, wanted in place.pop("digests", {}).items():
        domains = (branch.axes[key].domain for branch in plan.branches if key in branch.axes)
        choices = (value for domain in domains if isinstance(domain, Choices) for value in domain)
        place["values"][key] = next(value for value in choices if digest(repr(value)) == wanted)
    return place


def _places(sweep: Run | None, members: list[Run], plan: Plan) -> dict[str, Place]:
    """By setting, in the order that they were reached."""
    tag = Tag.member_of(sweep.id if sweep else "")
    places = {run.tags[Tag.SETTING]: _decoded(run.json_tag(tag), plan) for run in members}
    return dict(sorted(places.items(), key=lambda item: item[1]["number"]))


class Ledger:
    """It only reads until something must be written, so a finished sweep is answered at once."""

    def __init__(self, store: Store, plan: Plan, planner: Planner) -> None:
        self.store, self._plan = store, plan
        settings, key = plan.settings, planner.key
        self.ranking = _ranking(plan, planner)
        self.about = _about(plan, planner, self.ranking)
        self._evidence = Evidence(store)
        experiment = store.find_experiment(settings.experiment)
        self._scope = [] if experiment is None or settings.rerun else [experiment]
        self.earlier = next(
            reversed(store.runs(self._scope, {Tag.ROLE: "sweep", Tag.KEY: key})), None
        )
        members = (
            store.runs(self._scope, {Tag.member_of(self.earlier.id): None}) if self.earlier else []
        )
        self.members = {run.tags[Tag.KEY]: run for run in members}
        self.places = _places(self.earlier, members, plan)
        self._reusable: dict[str, dict[str, Run]] = {}
        self._started = monotonic() - float(
            self.earlier.tags.get(Tag.SECONDS, 0) if self.earlier else 0
        )
        self._log: SweepLog | None = None

    @property
    def seconds(self) -> float:
        """Spent on this sweep, over all its starts."""
        return monotonic() - self._started

    def enrol(self, setting: Setting) -> None:
        if setting.key not in self.places:
            number = next(reversed(self.places.values()))["number"] + 1 if self.places else 0
            self.places[setting.key] = Place(
                number=number,
                name=storable(setting.name, MAX_KEY),
                arms=setting.arms,
                branch=setting.branch,
                values=setting.values,
            )

    def settled(self, planned: Planned, *, needs_model: bool) -> Run | None:
        """The run that makes fitting this trial needless, if there is one."""
        key, data = planned.trial.key, planned.trial.partition.source.fingerprint
        member = self.members.get(key)
        # A grid tries its failures again. A search has spent budget on them, and moves on.
        spent = self._plan.settings.search.adaptive and member and not member.is_refit
        if member and spent and member.outcome in ("failed", "pruned"):
            return member
        if data not in self._reusable:
            runs = sorted(self.store.runs(self._scope, {Tag.DATA: data}), key=lambda r: r.has_model)
            self._reusable[data] = {run.tags[Tag.KEY]: run for run in runs if run.finished}
        for run in (member, self._reusable[data].get(key)):
            if (
                run
                and run.finished
                and not (needs_model and Tag.MODEL_DROPPED in run.tags)
                and is_intact(run)
            ):
                return run
        return None

    def open(self) -> SweepLog:
        """The sweep's own run, which the first call creates or reopens."""
        if not self._log:
            self._log = SweepLog(self.store, self.about, self.earlier)
        return self._log

    def summary(self, sweep: Run | None = None, runs: list[Run] | None = None) -> Summary:
        """Of these runs, or else of all members. With the `sweep`, they have their names in it."""
        runs = list(self.members.values()) if runs is None else runs
        return summarise_by(self.ranking, self._evidence, runs, sweep)

    def _membership(self, setting: Setting, key: str) -> dict[str, str]:
        """The tag for a new member, which takes the place of any earlier attempt."""
        tag = Tag.member_of(self.open().run.id)
        if replaced := self.members.pop(key, None):
            set_tag(self.store, replaced, tag, None)
        return {tag: _encoded(self.places[setting.key])}

    def adopt(self, setting: Setting, run: Run) -> None:
        key = run.tags[Tag.KEY]
        if self.members.get(key) is not run:
            self.open().adopt(run, self._membership(setting, key))
            self.members[key] = run

    def open_trial(self, setting: Setting, planned: Planned) -> TrialLog:
        key = planned.trial.key
        log = TrialLog(self.store, self.open().run, planned.about, self._membership(setting, key))
        self.members[key] = log.run
        return log

    def save_clock(self) -> None:
        if self._log:
            self._log.save_clock(self.seconds)

    def close(self, status: str) -> None:
        if self._log:
            self.save_clock()
            self._log.close(status)

    def release(self) -> None:
        if self._log:
            self._log.release()


def _ranking(plan: Plan, planner: Planner) -> Ranking:
    search = plan.settings.search
    return Ranking(
        metrics=search.metrics,
        tolerance=search.tolerance,
        reference=search.reference,
        winner=search.winner,
        rounds_last=any(CODE_BITS in branch.automatic for branch in planner.branches),
        adaptive=search.adaptive,
        published=len(plan.published),
        left_out=planner.left_out,
    )


def _about(plan: Plan, planner: Planner, ranking: Ranking) -> SweepAbout:
    tags = {
        Tag.COMMAND: plan.command,
        Tag.VERSIONS: json.dumps(versions()),
        Tag.RANKING: json.dumps(asdict(ranking)),
        **{f"{Tag.PUBLISHED}.{n}": json.dumps(entry) for n, entry in enumerate(plan.published)},
    }
    name = f"{planner.dataset_name} {plan.name}".strip()
    return SweepAbout(
        plan.settings.experiment, name, planner.key, tags, ranking.metric, planner.varied
    )
