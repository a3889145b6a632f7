"""The Optuna study that records a sweep. It is rebuilt from MLflow at every start."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import optuna
from optuna.storages.journal import BaseJournalBackend, JournalStorage
from optuna.trial import TrialState

from dimsweep.config.branch import Branch
from dimsweep.config.domains import Choices, Domain, Interval
from dimsweep.metric_names import is_score
from dimsweep.sweep.planner import Setting
from dimsweep.tracking.records import Run


class Space:
    """Branches as Optuna parameters: first which branch, then only that branch's own axes."""

    def __init__(self, branches: list[Branch]) -> None:
        self.branches = branches
        self._several_arms = len({branch.arm for branch in branches}) > 1
        described = [{"arm": branch.arm, **branch.options} for branch in branches]
        keys = sorted({key for one in described for key in one}, key=lambda key: key != "reducer")
        keys = [key for key in keys if len({one.get(key) for one in described}) > 1]
        self._choice = "+".join(keys)
        self._labels = ["+".join(one.get(key, "") for key in keys) for one in described]
        # Optuna holds a name to one distribution, and interval(1,3) is whole only in some options.
        domains: dict[str, set[str]] = {}
        for branch in branches:
            for key, axis in branch.axes.items():
                domains.setdefault(self._typed(branch, key), set()).add(repr(axis.domain))
        self._clashing = {name for name, kinds in domains.items() if len(kinds) > 1}

    def _typed(self, branch: Branch, key: str) -> str:
        typed = branch.axes[key].override.key
        return f"{branch.arm}/{typed}" if self._several_arms else typed

    def _name(self, number: int, key: str) -> str:
        name = self._typed(self.branches[number], key)
        return f"{self._labels[number]}/{name}" if name in self._clashing else name

    def params(self, number: int, values: dict[str, Any]) -> dict[str, Any]:
        branch = self.branches[number]
        choice = {self._choice: self._labels[number]} if self._choice else {}
        return choice | {
            self._name(number, key): _spelling(branch.axes[key].domain)(value)
            for key, value in values.items()
            if key in branch.axes
        }

    def suggest(self, trial: optuna.Trial) -> tuple[int, dict[str, Any]]:
        number = 0
        if self._choice:
            number = self._labels.index(trial.suggest_categorical(self._choice, self._labels))
        branch = self.branches[number]
        return number, {
            key: _suggest(trial, self._name(number, key), axis.domain)
            for key, axis in branch.axes.items()
        }


def _plain(value: Any) -> Any:
    return json.dumps(value) if isinstance(value, list | dict) else value


def _spelling(domain: Domain) -> Callable[[Any], Any]:
    """Optuna finds a choice with ==, which confuses 1, 1.0 and True, and never finds NaN."""
    if not isinstance(domain, Choices):
        return _plain
    findable = {_plain(value) for value in domain if value == value}
    return _plain if len(findable) == domain.size else repr


def _suggest(trial: optuna.Trial, name: str, domain: Domain) -> Any:
    if isinstance(domain, Choices):
        choices = list(map(_spelling(domain), domain))
        return domain.values[choices.index(trial.suggest_categorical(name, choices))]
    if isinstance(domain, Interval):
        return trial.suggest_float(name, domain.low, domain.high, log=domain.log)
    low, high = domain.at(0), domain.at(domain.size - 1)
    if domain.whole:
        return trial.suggest_int(name, int(low), int(high), step=int(domain.step), log=domain.log)
    return domain.nearest(trial.suggest_float(name, low, high, step=float(domain.step)))


class _Journal(BaseJournalBackend):
    """Optuna's journal format, without the locking and syncing that cost 20 ms a trial.

    Only the sweep's owner writes it, and it is never read back.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._unread: list[dict[str, Any]] = []
        path.write_bytes(b"")

    def append_logs(self, logs: list[dict[str, Any]]) -> None:
        lines = [json.dumps(log) for log in logs]
        with self._path.open("a", encoding="utf-8") as file:
            file.writelines(f"{line}\n" for line in lines)
        self._unread += map(json.loads, lines)

    def read_logs(self, log_number_from: int) -> Iterable[dict[str, Any]]:
        logs, self._unread = self._unread, []
        return logs


def new_study(metrics: list[str], **options: Any) -> optuna.Study:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    directions: Any = ["maximize" if is_score(metric) else "minimize" for metric in metrics]
    return optuna.create_study(
        directions=directions, sampler=optuna.samplers.RandomSampler(0), **options
    )


def tell(study: optuna.Study, trial: optuna.Trial, runs: list[Run], metrics: list[str]) -> None:
    """A setting's value is the mean over its repeats, and only if all of them finished."""
    if all(run.finished and run.metrics.keys() >= set(metrics) for run in runs):
        study.tell(trial, [sum(run.metrics[m] for run in runs) / len(runs) for m in metrics])
    elif any(run.outcome == "pruned" for run in runs):
        study.tell(trial, state=TrialState.PRUNED)
    else:
        study.tell(trial, state=TrialState.FAIL)


class Record:
    """Holds one Optuna trial for each setting that the sweep visits."""

    def __init__(self, space: Space, metrics: list[str], name: str, path: Path) -> None:
        self._space, self._metrics = space, metrics
        self._study = new_study(metrics, study_name=name, storage=JournalStorage(_Journal(path)))
        self._open: dict[Setting, optuna.Trial] = {}

    def begin(self, setting: Setting) -> None:
        if setting not in self._open and not setting.refit:
            self._study.enqueue_trial(self._space.params(setting.branch, setting.values))
            self._open[setting] = self._study.ask()
            self._space.suggest(self._open[setting])

    def end(self, setting: Setting, runs: list[Run]) -> None:
        self.begin(setting)
        if trial := self._open.pop(setting, None):
            trial.set_user_attr("runs", [run.id for run in runs])
            tell(self._study, trial, runs, self._metrics)

    def abandon(self) -> None:
        while self._open:
            self._study.tell(self._open.popitem()[1], state=TrialState.FAIL)
