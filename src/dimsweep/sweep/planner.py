"""Turns a branch and a value for each of its axes into trials that are ready to fit."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from dimsweep.config.branch import SWEEP_KEYS, Branch, flatten
from dimsweep.config.plan import Plan
from dimsweep.data.dataset import Dataset
from dimsweep.data.splits.split import merged
from dimsweep.data.tables.preparation import fit_preparation
from dimsweep.digest import digest
from dimsweep.errors import InputError
from dimsweep.estimator import Shape
from dimsweep.sweep.datasets import Datasets
from dimsweep.sweep.estimators import build, estimator_class
from dimsweep.sweep.provenance import provenance, versions
from dimsweep.sweep.user_code import forget_edited
from dimsweep.tracking.records import FORMAT_VERSION, Tag
from dimsweep.tracking.trial_log import Description
from dimsweep.trial.types import Trial


@dataclass(frozen=True, eq=False)
class Planned:
    trial: Trial
    dataset: Dataset
    about: Description


@dataclass(frozen=True, eq=False)
class Point:
    """One setting, with a trial for each seed, split and fold."""

    branch: int  # a position in `Planner.branches`
    values: dict[str, Any]
    name: str
    trials: list[Planned]
    arms: list[str] = field(default_factory=list)
    refit: bool = False

    @property
    def setting(self) -> str:
        return self.trials[0].about.tags[Tag.SETTING]


class Planner:
    def __init__(self, plan: Plan, datasets: Datasets, note: Callable[[str], None]) -> None:
        self._plan, self._datasets = plan, datasets
        self._provenance, self._shape = cache(provenance), cache(_shape)
        for config in (branch.resolve({}) for branch in plan.branches):
            forget_edited(config)
        self._scored_on: set[str] = set()
        self.branches = _possible(plan.branches, note)
        # Every mistake that the data can reveal is found here, before any run exists.
        probed = [self._probe(number) for number in range(len(self.branches))]
        if plan.settings.register and len(self._scored_on) > 1:
            raise InputError(
                "register needs one winner, but this sweep varies the data or the size of its "
                "splits. Run each of those as a sweep of its own."
            )
        search = plan.settings.search
        manner = [search.sampler, search.pruner, search.batch, search.seed] * search.adaptive
        self.key = digest(plan.settings.experiment, search.metrics, manner, probed)

    def _probe(self, number: int) -> list[Any]:
        """Try the ends of each axis. Return what identifies the branch."""
        branch = self.branches[number]
        first = {key: axis.domain.probes()[0] for key, axis in branch.axes.items()}
        ends = [(key, v) for key, axis in branch.axes.items() for v in axis.domain.probes()[1:]]
        points = [
            self.point(number, values) for values in (first, *(first | {k: v} for k, v in ends))
        ]
        for point in points:
            datasets = [planned.dataset for planned in point.trials]
            splits = sorted({dataset.split.fingerprint for dataset in datasets})
            self._scored_on.add(digest(datasets[0].source.fingerprint, splits))
            if self._plan.settings.refit and not len(datasets[0].split.test):
                raise InputError("refit=true leaves no rows to score on. Set data.test above 0.")
        keys = sorted({planned.trial.key for point in points for planned in point.trials})
        return [branch.arm, {key: repr(axis.domain) for key, axis in branch.axes.items()}, keys]

    def grid(self) -> list[Point]:
        points: dict[str, Point] = {}
        for number, branch in enumerate(self.branches):
            for values in branch.settings():
                point = self.point(number, values)
                arms = points.setdefault(point.trials[0].trial.key, point).arms
                if branch.arm not in arms:
                    arms.append(branch.arm)
        return list(points.values())

    def point(self, number: int, values: dict[str, Any], *, refit: bool = False) -> Point:
        branch, trials = self.branches[number], {}
        for repeat in branch.repetitions():
            config = branch.resolve(values | repeat)
            config = {key: value for key, value in config.items() if key not in SWEEP_KEYS}
            folds = self._datasets.of(config["data"])
            for fold, dataset in enumerate(folds[:1] if refit else folds):
                extra = {"refit": True} if refit else {"data.fold": fold} if len(folds) > 1 else {}
                name = self._name(branch, config, values | repeat | extra)
                planned = self._planned(branch, config, dataset, name, extra)
                trials[planned.trial.key] = planned
        return Point(
            number,
            values,
            self._name(branch, config, values),
            list(trials.values()),
            [branch.arm],
            refit,
        )

    def _planned(
        self,
        branch: Branch,
        config: dict[str, Any],
        dataset: Dataset,
        name: str,
        extra: dict[str, Any],
    ) -> Planned:
        source, shape = dataset.source, self._shape(dataset)
        tags = {Tag.DATA: source.fingerprint, Tag.SPLIT: dataset.split.fingerprint}
        if "refit" in extra:
            dataset = Dataset(source, merged(dataset.split))
            shape = _shape(dataset)
        parts = {
            group: build(group, config[group], config["seed"], shape, source.classes)
            for group in ("reducer", "classifier")
        }
        code = self._provenance(parts["reducer"].modules | parts["classifier"].modules)
        # Where the data lies is left out: its content is in the fingerprint.
        named = {group: option for group, option in branch.options.items() if group != "data"}
        recipe = {key: value for key, value in config.items() if key not in ("data", "seed")}
        shares = {key: config["data"][key] for key in ("validation", "test", "folds")}
        setting = digest(named, recipe, shares, source.fingerprint, code.digest)
        inputs = [source.fingerprint, dataset.split.fingerprint, config["seed"]]
        trial = Trial(
            key=digest(setting, inputs, config["data"]["seed"], extra),
            reducer=parts["reducer"].estimator,
            classifier=parts["classifier"].estimator,
            reducer_key=digest(config["reducer"], config["scaling"], inputs),
            scaling=config["scaling"],
            code_scaling=config["code_scaling"],
            device=self._plan.settings.device,
        )
        automatic = [
            f"{group}.{key}"
            for group, part in parts.items()
            for key, value in part.automatic.items()
            if config[group].get(key) != value
        ]
        settled = config | {group: config[group] | part.automatic for group, part in parts.items()}
        tags |= {
            Tag.ROLE: "trial",
            Tag.FORMAT: FORMAT_VERSION,
            Tag.KEY: trial.key,
            Tag.SETTING: setting,
            Tag.CODE: code.digest,
            Tag.VERSIONS: json.dumps(versions()),
            Tag.AUTOMATIC: " ".join(automatic),
        }
        if branch.options["reducer"] == "none":
            tags[Tag.BASELINE] = "true"
        params = {k: str(v) for k, v in (flatten(settled) | branch.options | extra).items()}
        return Planned(trial, dataset, Description(name, params, tags, settled, code.extras))

    def _name(self, branch: Branch, config: dict[str, Any], swept: dict[str, Any]) -> str:
        """By what was swept, as in `pca k=141`."""
        reducer = config["reducer"]
        size = {f"reducer.{k}": reducer[k] for k in ("k", "variance", "elbow") if reducer.get(k)}
        words = [branch.options["reducer"]]
        for key, value in (size | swept).items():
            short = key if key == "data.seed" else key.rpartition(".")[2]
            text = f"{value:.4g}" if isinstance(value, float) else str(value).replace(" ", "")
            words.append(short if value is True else f"{short}={text}")
        for group, option in branch.options.items():
            if group != "reducer" and any(b.options.get(group) != option for b in self.branches):
                words.append(option)
        return " ".join(words)


def _shape(dataset: Dataset) -> Shape:
    width = fit_preparation(dataset.source, dataset.split.train).width
    image_shape = dataset.source.schema.image_shape
    return Shape(len(dataset.split.train), width, tuple(image_shape) if image_shape else None)


def _possible(branches: list[Branch], note: Callable[[str], None]) -> list[Branch]:
    """Without the pairings that cannot exist."""
    kept, left_out = [], {}
    for branch in branches:
        config = branch.resolve({})
        reducer, classifier = (estimator_class(g, config[g]) for g in ("reducer", "classifier"))
        if getattr(getattr(classifier, "traits", 0), "tunes_encoder", False) and not getattr(
            getattr(reducer, "traits", 0), "tunable", False
        ):
            left_out[f"{branch.options['reducer']} with {branch.options['classifier']}"] = True
        else:
            kept.append(branch)
    reason = "that classifier tunes an autoencoder's encoder"
    if not kept:
        raise InputError(f"Cannot pair {', '.join(left_out)}: {reason}. Use reducer=autoencoder.")
    if left_out:
        note(f"Left out {', '.join(left_out)}: {reason}.")
    return kept
