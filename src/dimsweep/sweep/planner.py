"""Turns a branch and a value for each of its axes into trials that are ready to fit."""

from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from dimsweep.config.branch import CODE_BITS, CODE_SIZE, SWEEP_KEYS, Branch
from dimsweep.config.domains import whole_numbers_to
from dimsweep.config.plan import Plan
from dimsweep.data.memory import check_fits
from dimsweep.data.splits.partition import Partition
from dimsweep.digest import digest
from dimsweep.errors import InputError
from dimsweep.estimator import Shape
from dimsweep.metric_names import is_score
from dimsweep.sweep import identity
from dimsweep.sweep.datasets import Datasets
from dimsweep.sweep.describing import describe, setting_name
from dimsweep.sweep.estimators import Built, build, candidates_of, target_modules, unchecked
from dimsweep.sweep.imports import forget_edited
from dimsweep.sweep.sizes import ladder
from dimsweep.tracking.records import Run, Tag
from dimsweep.tracking.trial_log import Description
from dimsweep.trial.course import Trial
from dimsweep.trial.fits import Candidate

GROUPS = ("reducer", "classifier")


@dataclass(frozen=True, eq=False)
class Planned:
    trial: Trial
    about: Description

    def chosen_in(self, run: Run) -> dict[str, Any]:
        """The values that a finished run of this trial chose."""
        return next(
            candidate.chosen
            for candidate in self.trial.candidates
            if all(run.params.get(key) == str(value) for key, value in candidate.chosen.items())
        )


@dataclass(frozen=True, eq=False)
class Setting:
    """A value for each of a branch's axes, with a trial for each seed."""

    branch: int  # a position in `Planner.branches`
    values: dict[str, Any]
    name: str
    trials: list[Planned]
    arms: list[str] = field(default_factory=list)
    refit: bool = False

    @property
    def key(self) -> str:
        return self.trials[0].about.tags[Tag.SETTING]


class Planner:
    def __init__(self, plan: Plan, datasets: Datasets) -> None:
        self._plan, self._datasets = plan, datasets
        self._code = cache(identity.code_of)
        for branch in plan.branches:
            forget_edited(target_modules(branch.resolve({})))
        self.left_out: list[str] = []  # a sentence on each option that is not tried
        self.branches = self._possible(plan.branches)
        self._scored_on: set[str] = set()
        self._chosen: list[str] = []
        # Every mistake that the data can reveal is found here, before any run exists.
        probed = [self._probe(number) for number in range(len(self.branches))]
        settings, search = plan.settings, plan.settings.search
        if settings.register and len(self._scored_on) > 1:
            raise InputError(
                "register needs one winner, but this sweep varies the data or the size of its "
                "splits. Run each of those as a sweep of its own."
            )
        manner: list[Any] = []
        if search.adaptive:
            manner += [search.sampler, search.pruner, search.batch, search.seed]
        if any(branch.automatic for branch in self.branches):  # these decide what it goes on to
            manner += [search.tolerance, search.reference]
        self.key = digest(settings.experiment, search.metrics, manner, probed)

    @property
    def dataset_name(self) -> str:
        return self._datasets.of(self.branches[0].resolve({})["data"]).source.name

    @property
    def varied(self) -> list[str]:
        """The dotted keys of the settings in which its runs may differ."""
        first = self.branches[0].options
        groups = [g for g in first if any(b.options.get(g) != first[g] for b in self.branches)]
        axes = [key for branch in self.branches for key in branch.axes | branch.repeats]
        return list(dict.fromkeys([*groups, *axes, *self._chosen]))

    def grid(self) -> list[Setting]:
        """Every setting, or for an automatic axis those to start from."""
        settings: dict[str, Setting] = {}
        for number, branch in enumerate(self.branches):
            for values in branch.settings():
                sized = [values]
                if CODE_SIZE in branch.automatic:
                    sized = [values | {CODE_SIZE: k} for k in ladder(self.useful_k(branch, values))]
                for each in sized:
                    setting = self.setting(number, each)
                    arms = settings.setdefault(setting.trials[0].trial.key, setting).arms
                    if branch.arm not in arms:
                        arms.append(branch.arm)
        return list(settings.values())

    def setting(self, number: int, values: dict[str, Any]) -> Setting:
        branch, trials = self.branches[number], {}
        for repeat in branch.repetitions():
            planned = self._planned(branch, values, repeat)
            trials[planned.trial.key] = planned
        name = planned.about.tags[Tag.SETTING_NAME]
        return Setting(number, values, name, list(trials.values()), [branch.arm])

    def refit(self, setting: Setting, runs: list[Run]) -> Setting:
        """The setting on training and validation rows together, with what its `runs` chose."""
        branch, by_key = self.branches[setting.branch], {run.tags[Tag.KEY]: run for run in runs}
        trials = {}
        for repeat in branch.repetitions():
            first = self._planned(branch, setting.values, repeat)
            if run := by_key.get(first.trial.key):
                planned = self._planned(branch, setting.values, repeat, first.chosen_in(run))
                trials[planned.trial.key] = planned
        return replace(setting, trials=list(trials.values()), refit=True)

    def useful_k(self, branch: Branch, values: dict[str, Any]) -> int:
        """The widest code worth trying. It is smaller than the input, and may be 0."""
        reducer, _, shape = self._unchecked(branch, values | {CODE_SIZE: 1})
        return int(min(reducer.useful_k(shape), shape.features - 1))

    def _unchecked(self, branch: Branch, values: dict[str, Any]) -> tuple[Any, Any, Shape]:
        config = branch.resolve(values)
        partition = self._datasets.of(config["data"])
        reducer, classifier = (unchecked(g, config[g], 0, partition.source.classes) for g in GROUPS)
        return reducer, classifier, self._datasets.shape(partition)

    def _possible(self, branches: list[Branch]) -> list[Branch]:
        """Without the pairings that cannot exist, or that have no chance on this data."""
        kept, unpaired = [], {}
        for branch in branches:
            reducer, classifier, shape = self._unchecked(branch, {})
            option = branch.options["reducer"]
            if classifier.traits.tunes_encoder and not reducer.traits.tunable:
                unpaired[f"{option} with {branch.options['classifier']}"] = True
                continue
            reason = reducer.suits(shape) if branch.is_optional else None
            if CODE_SIZE in branch.automatic and not reason:
                limit = max(self.useful_k(branch, values) for values in branch.ends())
                branch.bound(CODE_SIZE, whole_numbers_to(max(limit, 1)))
                reason = None if limit else "no code would be smaller than the data"
            if reason:
                self.left_out.append(f"Left out {option}: {reason.rstrip('.')}.")
            else:
                kept.append(branch)
        pairs, reason = ", ".join(unpaired), "that classifier tunes an autoencoder's encoder"
        if unpaired and not kept:
            raise InputError(f"Cannot pair {pairs}: {reason}. Use reducer=autoencoder.")
        if not kept:
            raise InputError(f"{self.left_out[0]} Nothing is left to fit.")
        if unpaired:
            self.left_out.append(f"Left out {pairs}: {reason}.")
        self.left_out = list(dict.fromkeys(self.left_out))
        return kept

    def _probe(self, number: int) -> list[Any]:
        """Try the ends of each axis. Return what identifies the branch."""
        branch = self.branches[number]
        settings = [self.setting(number, values) for values in branch.ends()]
        for setting in settings:
            self._chosen += setting.trials[0].trial.candidates[0].chosen
            partitions = [planned.trial.partition for planned in setting.trials]
            splits = sorted({partition.fingerprint for partition in partitions})
            self._scored_on.add(digest(partitions[0].source.fingerprint, splits))
            if self._plan.settings.refit is True and not len(partitions[0].final.test):
                raise InputError(
                    "refit=true leaves no rows to score on. Set data.test above 0, or refit=auto."
                )
        keys = sorted({planned.trial.key for setting in settings for planned in setting.trials})
        return [branch.arm, {key: repr(axis.domain) for key, axis in branch.axes.items()}, keys]

    def _planned(
        self,
        branch: Branch,
        values: dict[str, Any],
        repeat: dict[str, Any],
        refit_with: dict[str, Any] | None = None,
    ) -> Planned:
        """`refit_with` makes it a refit, of the candidate that has those values."""
        resolved = branch.resolve(values | repeat)
        config = {key: value for key, value in resolved.items() if key not in SWEEP_KEYS}
        partition, is_refit = self._datasets.of(config["data"]), refit_with is not None
        scored = self._datasets.shape(partition)  # a refit has the candidates that were scored
        if is_refit:
            partition = partition.for_refit()
        shape = self._datasets.shape(partition)
        classes = partition.source.classes
        parts = {
            group: build(group, config[group], config["seed"], shape, classes) for group in GROUPS
        }
        reducer, classifier = (parts[group].estimator for group in GROUPS)
        candidates = candidates_of(config, reducer, classifier, scored, self._plan.settings.device)
        self._check(candidates[0], partition, branch)
        metric = self._plan.settings.search.metrics[0]
        score = metric.partition("/")[2] if is_score(metric) else "f1_macro"
        code = self._code(_modules_of(parts))
        chooses_by = score if len(candidates) > 1 else None
        setting = identity.setting_key(branch.options, config, partition, code, chooses_by)
        key = identity.trial_key(setting, config, partition, refit=is_refit)
        if is_refit:
            candidates = [candidate for candidate in candidates if candidate.chosen == refit_with]
        trial = Trial(key, partition, candidates, score)
        swept = {key: value for key, value in values.items() if key in branch.axes}
        if CODE_BITS in branch.automatic and not candidates[0].treatment.rounds:
            swept.pop(CODE_BITS, None)
        seeds = repeat | ({"refit": True} if is_refit else {})
        name, plain = (setting_name(branch, self.branches, config, swept | s) for s in (seeds, {}))
        about = describe(trial, config, branch.options, parts, shape, name, plain, setting, code)
        return Planned(trial, about)

    def _check(self, candidate: Candidate, partition: Partition, branch: Branch) -> None:
        source = partition.source
        if self._datasets.shape(partition).sparse and not candidate.takes_sparse:
            pairing = f"{branch.options['reducer']} with {branch.options['classifier']}"
            cure = f"{pairing} needs it dense; use pca, or none with logistic, or data.sample=N"
            check_fits(source.name, len(source.labels) * source.schema.width, cure)
        if "val/roc_auc" in self._plan.settings.search.metrics:
            estimator = getattr(candidate.classifier, "estimator", None)
            if estimator and not hasattr(estimator, "predict_proba"):
                raise InputError(
                    f"classifier={branch.options['classifier']} gives no probabilities, which "
                    "search.metric=val/roc_auc needs. Choose another classifier or metric."
                )


def _modules_of(parts: dict[str, Built]) -> frozenset[str]:
    return frozenset().union(*(part.modules for part in parts.values()))
