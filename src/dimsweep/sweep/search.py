"""Proposes the settings of an adaptive search, never the same one twice."""

import random
import warnings
from inspect import signature
from typing import Any

import optuna
from optuna.trial import TrialState

from dimsweep.config.overrides import MAX_GRID
from dimsweep.config.targets import instantiated
from dimsweep.digest import digest
from dimsweep.errors import InputError, one_line, suggestion
from dimsweep.settings.sweep import Search
from dimsweep.sweep.planner import Planner, Setting
from dimsweep.sweep.study import Space, new_study, tell
from dimsweep.tracking.records import Run, Tag

SAMPLER_ATTEMPTS = 4
# These stop their study from within, and a plain sweep already visits a whole grid.
EXHAUSTIVE = (optuna.samplers.GridSampler, optuna.samplers.BruteForceSampler)
Proposal = tuple[optuna.Trial, int, dict[str, Any]]  # with its branch and values


def optuna_part(kind: str, choice: Any, **offered: Any) -> Any:
    """A sampler or pruner, from its short name, its import path, or a config with a `_target_`."""
    config = dict(choice) if isinstance(choice, dict) else {"_target_": str(choice)}
    target = config["_target_"] = str(config.get("_target_", ""))
    module = getattr(optuna, f"{kind}s")
    if "." not in target:
        classes = (name for name in module.__all__ if name.endswith(kind.title()))
        known = {
            name.lower().removesuffix(kind): name
            for name in classes
            if "Base" not in name and getattr(module, name) not in EXHAUSTIVE
        }
        short = target.lower().removesuffix(kind).replace("_", "").replace("-", "")
        if short not in known:
            raise InputError(f"There is no search.{kind} '{target}'. {suggestion(target, known)}")
        config["_target_"] = f"{module.__name__}.{known[short]}"
    try:
        with warnings.catch_warnings(
            action="ignore", category=optuna.exceptions.ExperimentalWarning
        ):
            make = instantiated(config, f"search.{kind}", partly=True)
            accepted = signature(make).parameters.keys() - make.keywords.keys()
            part = make(**{key: value for key, value in offered.items() if key in accepted})
    except InputError:
        raise
    except (ImportError, TypeError, ValueError) as error:
        raise InputError(
            f"Cannot build search.{kind}: {one_line(error.__cause__ or error)}"
        ) from None
    if not isinstance(part, getattr(module, f"Base{kind.title()}")):
        raise InputError(f"search.{kind}={target} is not an Optuna {kind}.")
    if isinstance(part, EXHAUSTIVE):
        raise InputError(f"search.{kind}={target} visits a whole grid. Leave out search.trials.")
    return part


class Proposer:
    """Asks a scratch study, so that the repeats which a sampler offers stay out of the record."""

    def __init__(self, planner: Planner, search: Search) -> None:
        self._planner, self._search = planner, search
        self._space = Space(planner.branches)
        self._study = new_study(search.metrics)
        self._size = sum(branch.size for branch in planner.branches)
        self._open: dict[Setting, optuna.Trial] = {}
        self._seen: set[str] = set()
        self._settings: set[str] = set()
        self._reseed()

    @property
    def proposed(self) -> int:
        return len(self._settings)

    @property
    def budget(self) -> float:
        return min(self._search.trials or float("inf"), self._size)

    @property
    def _is_sequence(self) -> bool:
        return isinstance(self._study.sampler, optuna.samplers.QMCSampler)

    def _reseed(self) -> int:
        """By position, so that a resumed search goes on instead of replaying its start."""
        seed = int(digest(self._search.seed, self.proposed)[:7], 16)
        if self.proposed == 0 or not self._is_sequence:
            self._study.sampler = optuna_part("sampler", self._search.sampler, seed=seed)
        return seed

    def baselines(self) -> list[Setting]:
        """The settings without a reducer, which a sampler might never come to."""
        firsts = [(n, branch.ends()[0]) for n, branch in enumerate(self._planner.branches)]
        return [
            setting
            for number, values in firsts
            if Tag.BASELINE in self._planner.setting(number, values).trials[0].about.tags
            for setting in self.restore(number, values)
        ]

    def restore(self, number: int, values: dict[str, Any]) -> list[Setting]:
        return self._accept(*self._enqueued(number, values))

    def propose(self) -> list[Setting]:
        """The next batch; empty once the budget or the space is used up."""
        chance, settings = random.Random(self._reseed()), list[Setting]()
        size = min(self._search.batch, self.budget - self.proposed)
        while len(settings) < size and len(self._seen) < self._size:
            settings += self._accept(*self._unseen(chance))
        return settings

    def _enqueued(self, number: int, values: dict[str, Any]) -> Proposal:
        self._study.enqueue_trial(self._space.params(number, values))
        trial = self._study.ask()
        self._space.suggest(trial)
        return trial, number, values

    def _unseen(self, chance: random.Random) -> Proposal:
        # A resumed QMC sequence starts again, and must first pass what was restored.
        replayed = len(self._seen) if self._is_sequence else 0
        for _ in range(SAMPLER_ATTEMPTS + replayed):
            trial = self._study.ask()
            try:
                with warnings.catch_warnings(action="ignore"):
                    number, values = self._space.suggest(trial)
            except ImportError as error:
                raise InputError(
                    f"search.sampler needs another package: {one_line(error)}"
                ) from None
            except ValueError as error:  # such as CMA-ES with two objectives
                raise InputError(f"search.sampler cannot search this: {one_line(error)}") from None
            if digest(number, values) not in self._seen:
                return trial, number, values
            self._study.tell(trial, state=TrialState.FAIL)
        return self._enqueued(*self._any_unseen(chance))

    def _any_unseen(self, chance: random.Random) -> tuple[int, dict[str, Any]]:
        if self._size <= min(MAX_GRID, 10 * len(self._seen)):
            branches = enumerate(self._planner.branches)
            every = ((number, values) for number, b in branches for values in b.settings())
            return chance.choice([pair for pair in every if digest(*pair) not in self._seen])
        scratch = new_study(self._search.metrics)
        scratch.sampler = optuna.samplers.RandomSampler(chance.randrange(2**31))
        while digest(*(pair := self._space.suggest(scratch.ask()))) in self._seen:
            pass
        return pair

    def _accept(self, trial: optuna.Trial, number: int, values: dict[str, Any]) -> list[Setting]:
        """The setting; or nothing, if another arm or spelling has already led to that setting."""
        self._seen.add(digest(number, values))
        setting = self._planner.setting(number, values)
        if setting.key in self._settings:
            self._study.tell(trial, state=TrialState.FAIL)
            return []
        self._settings.add(setting.key)
        self._open[setting] = trial
        return [setting]

    def learn(self, setting: Setting, runs: list[Run]) -> None:
        tell(self._study, self._open.pop(setting), runs, self._search.metrics)
