"""A sweep's parent run and its members: what is already done, and where the rest is written."""

import json
from contextlib import ExitStack
from functools import cached_property
from time import monotonic, time
from typing import Any, NotRequired, TypedDict, cast

from dimsweep.config.domains import Choices
from dimsweep.config.plan import Plan
from dimsweep.digest import digest
from dimsweep.sweep.planner import Planned, Point
from dimsweep.sweep.provenance import versions
from dimsweep.tracking import liveness
from dimsweep.tracking.artifacts import is_intact
from dimsweep.tracking.records import FORMAT_VERSION, Run, Tag
from dimsweep.tracking.store import Store, to_record
from dimsweep.tracking.trial_log import MAX_KEY, TrialLog, end_run, log_batch, storable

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

    def __init__(self, store: Store, plan: Plan, key: str) -> None:
        self.store, self._plan, self._key = store, plan, key
        settings = plan.settings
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
        self._while_open = ExitStack()

    @property
    def seconds(self) -> float:
        """Spent on this sweep, over all its starts."""
        return monotonic() - self._started

    @property
    def is_open(self) -> bool:
        return "parent" in vars(self)

    def enrol(self, point: Point) -> None:
        if point.setting not in self.places:
            number = next(reversed(self.places.values()))["number"] + 1 if self.places else 0
            self.places[point.setting] = Place(
                number=number,
                name=storable(point.name, MAX_KEY),
                arms=point.arms,
                branch=point.branch,
                values=point.values,
            )

    def settled(self, planned: Planned, *, needs_model: bool) -> Run | None:
        """The run that makes fitting this trial needless, if there is one."""
        key, data = planned.trial.key, planned.dataset.source.fingerprint
        member = self.members.get(key)
        # A grid tries its failures again. A search has spent budget on them, and moves on.
        spent = self._plan.settings.search.adaptive and member and not member.is_refit
        if member and spent and member.outcome in ("failed", "pruned"):
            return member
        if data not in self._reusable:
            runs = sorted(self.store.runs(self._scope, {Tag.DATA: data}), key=lambda r: r.has_model)
            self._reusable[data] = {run.tags[Tag.KEY]: run for run in runs if run.finished}
        for run in (member, self._reusable[data].get(key)):
            if run and run.finished and (run.has_model or not needs_model) and is_intact(run):
                return run
        return None

    @cached_property
    def parent(self) -> Run:
        """Open for writing."""
        store, plan = self.store, self._plan
        tags = {
            Tag.OWNER: liveness.owner(store),
            Tag.HEARTBEAT: str(time()),
            Tag.OPENED: str(time()),
            Tag.CONCLUDED: "",
        }
        run = self.earlier
        if run:
            log_batch(store, run, tags=tags)
            store.client.update_run(run.id, "RUNNING")
            run.status = "RUNNING"
        else:
            tags |= {Tag.ROLE: "sweep", Tag.KEY: self._key, Tag.FORMAT: FORMAT_VERSION}
            experiment = store.open_experiment(plan.settings.experiment)
            name = storable(plan.name, MAX_KEY)
            run = to_record(store.client.create_run(experiment, None, tags, name))
        log_batch(store, run, tags=self.description())
        self._while_open.enter_context(liveness.heartbeat(store, run))
        return run

    def description(self) -> dict[str, str]:
        """What a report needs to know about the sweep."""
        search, published = self._plan.settings.search, self._plan.published
        ranking = {
            "metrics": search.metrics,
            "tolerance": search.tolerance,
            "adaptive": search.adaptive,
            "published": len(published),
        }
        return {
            Tag.COMMAND: self._plan.command,
            Tag.VERSIONS: json.dumps(versions()),
            Tag.RANKING: json.dumps(ranking),
            **{f"{Tag.PUBLISHED}.{n}": json.dumps(entry) for n, entry in enumerate(published)},
        }

    def _membership(self, point: Point, key: str) -> dict[str, str]:
        """The tag for a new member, which takes the place of any earlier attempt."""
        tag = Tag.member_of(self.parent.id)
        if replaced := self.members.pop(key, None):
            self.store.client.delete_tag(replaced.id, tag)
        return {tag: _encoded(self.places[point.setting])}

    def adopt(self, point: Point, run: Run) -> None:
        key = run.tags[Tag.KEY]
        if self.members.get(key) is not run:
            # Not `log_batch`, whose cutting and masking could break the JSON.
            for tag, text in self._membership(point, key).items():
                self.store.client.set_tag(run.id, tag, text, synchronous=True)
                run.tags[tag] = text
            self.members[key] = run

    def open_trial(self, point: Point, planned: Planned) -> TrialLog:
        key = planned.trial.key
        log = TrialLog(self.store, self.parent, planned.about, self._membership(point, key))
        self.members[key] = log.run
        return log

    def save_clock(self) -> None:
        if self.is_open:
            log_batch(self.store, self.parent, tags={Tag.SECONDS: f"{self.seconds:.1f}"})

    def close(self, status: str) -> None:
        if self.is_open:
            with self._while_open:
                liveness.close_open_trials(self.store, self.parent)
                self.save_clock()
                end_run(self.store, self.parent, status)

    def release(self) -> None:
        """Stop the heartbeat, without touching a store that may be out of reach."""
        self._while_open.close()
