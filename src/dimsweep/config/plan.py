"""Turns a command line into the branches that it sweeps, or into a one-line error."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from omegaconf import OmegaConf

from dimsweep.config.branch import CODE_BITS, CODE_SIZE, SWEEP_KEYS, Branch, flatten
from dimsweep.config.checks import check_branches, check_settings
from dimsweep.config.composer import Composer
from dimsweep.config.overrides import Override
from dimsweep.config.sweep_file import SweepFile, read_sweep_file
from dimsweep.errors import InputError, suggestion
from dimsweep.settings.sweep import Search, SweepSettings

SIZE_RULES = {"reducer.k", "reducer.variance", "reducer.elbow"}


@dataclass(frozen=True)
class Plan:
    branches: list[Branch]
    settings: SweepSettings
    published: list[dict[str, Any]]
    overrides: list[str]  # as they were typed
    command: str  # that repeats it

    @property
    def name(self) -> str:
        """What was asked for, without the data's name and without where and how to run."""
        unsaid = tuple(f"{key}=" for key in ("data", "data.path", *SWEEP_KEYS) if key != "sweep")
        return " ".join(text for text in self.overrides if not text.startswith(unsaid))


def make_plan(
    texts: Sequence[str], *, multirun: bool, composer: Composer, command: str | None = None
) -> Plan:
    """`command` is what the user typed, if that was more than `dimsweep train` and these."""
    branches, file = make_branches(texts, multirun=multirun, composer=composer)
    first, *others = (
        {key: config[key] for key in SWEEP_KEYS} for config in (b.resolve({}) for b in branches)
    )
    if differing := [key for other in others for key in first if other[key] != first[key]]:
        raise InputError(
            f"{differing[0]} describes the whole sweep. Move it from the arm to 'overrides'."
        )
    known = Search.__annotations__
    if unknown := sorted(first["search"].keys() - known.keys()):
        raise InputError(f"There is no search.{unknown[0]}. {suggestion(unknown[0], known)}")
    settings = SweepSettings(**{**first, "search": Search(**first["search"])})
    check_settings(settings)
    check_branches(branches, adaptive=settings.search.adaptive)
    if settings.search.adaptive:  # a search varies k itself, and leaves codes unrounded
        for branch in branches:
            if CODE_BITS in branch.automatic:
                del branch.axes[CODE_BITS]
                branch.automatic.remove(CODE_BITS)
    command = command or shlex.join(["dimsweep", "train", *(["-m"] if multirun else []), *texts])
    return Plan(branches, settings, file.published, list(texts), command)


def make_branches(
    texts: Sequence[str], *, multirun: bool, composer: Composer
) -> tuple[list[Branch], SweepFile]:
    typed = [Override.read(text) for text in texts]
    names = [override for override in typed if override.key == "sweep" and override.value != "null"]
    file = read_sweep_file(names[-1].value.strip("'\"")) if names else SweepFile()
    multirun |= bool(names) or "hydra.mode=MULTIRUN" in texts
    typed_keys = {override.key for override in typed}
    branches: list[Branch] = []
    given: set[Override] = set()
    used: set[Override] = set()
    for arm, lines in file.arms.items():
        if typed_keys & SIZE_RULES:  # a typed way to size the code replaces the file's way
            lines = [line for line in lines if line.key not in SIZE_RULES]
        overrides = list({override.key: override for override in [*lines, *typed]}.values())
        values = [o for o in overrides if not _is_for_hydra(o) and not composer.options(o.key)]
        groups = [override for override in overrides if override not in values]
        for branch in _compose(arm, groups, composer, multirun):
            used |= _apply(branch, values, multirun)
            branch.is_optional = "reducer" not in typed_keys and CODE_SIZE in branch.automatic
            branches.append(branch)
        is_last = arm == list(file.arms)[-1]
        if is_last and _lacks_its_reference(branches):
            groups = [*(o for o in groups if o.key != "reducer"), Override.read("reducer=none")]
            others = [o for o in values if not o.key.startswith("reducer.")]
            for branch in _compose(arm, groups, composer, multirun):
                _apply(branch, others, multirun)
                branches.insert(0, branch)
        # A file's settings may be left without an option, or outranked, by the command line.
        given |= {o for o in values if not o.from_file or not _displaced(o, typed_keys)}
    if unused := sorted(given - used, key=lambda override: override.text):
        raise InputError(_why_unused(unused[0], branches, composer))
    stated = {line.value for lines in file.arms.values() for line in lines if line.key == "data"}
    if stated and not stated & {branch.options["data"] for branch in branches}:
        file = replace(file, published=[])  # they were measured on other data
    return branches, file


def _lacks_its_reference(branches: list[Branch]) -> bool:
    """`search.reference=none` needs that reducer, whichever others were chosen."""
    reference = OmegaConf.select(branches[0].config, "search.reference")
    return reference == "none" and all(each.options["reducer"] != reference for each in branches)


def _is_for_hydra(override: Override) -> bool:
    if override.key.startswith(("hydra/launcher", "hydra/sweeper", "hydra.sweeper")):
        raise InputError(f"{override.key} is not used. See workers=N and search.trials=N.")
    return override.key.startswith(("hydra.", "hydra/"))


def _displaced(override: Override, typed_keys: set[str]) -> bool:
    group = override.key.split(".")[0]
    resized = group == "reducer" and bool(typed_keys & {"reducer.k", "reducer.width"})
    return group in typed_keys or resized


def _compose(
    arm: str, overrides: list[Override], composer: Composer, multirun: bool
) -> Iterator[Branch]:
    choices = []
    for override in overrides:
        if _is_for_hydra(override) or override.prefix == "~":
            choices.append([override.text])
            continue
        known = composer.options(override.key)
        chosen = override.options(known) or [override.value]
        if unknown := [name for name in chosen if name not in known]:
            cure = suggestion(unknown[0], known)
            raise InputError(f"There is no {override.key} '{unknown[0]}'. {cure}")
        if len(chosen) > 1 and not multirun:
            raise _needs_multirun(override)
        choices.append([f"{override.prefix}{override.key}={name}" for name in chosen])
    for combination in product(*choices):
        yield Branch(arm, *composer.compose(list(combination)))


def _apply(branch: Branch, overrides: list[Override], multirun: bool) -> set[Override]:
    """Apply those that the branch's options have, and return them."""
    winners = {}
    # The command line outranks a file, and within each an alias outranks the name it stands for.
    for override in sorted(
        overrides, key=lambda o: (not o.from_file, branch.target(o.key) != o.key)
    ):
        if override.prefix.startswith("+") or branch.node(override.key) is not None:
            winners[branch.target(override.key)] = override
    for override in winners.values():
        branch.apply(override)
    swept = [
        axis for key, axis in (branch.axes | branch.repeats).items() if key not in branch.automatic
    ]
    if swept and not multirun:
        raise _needs_multirun(swept[0].override)
    return set(winners.values())


def _needs_multirun(override: Override) -> InputError:
    return InputError(f"{override.text} gives several values. Add -m to sweep over them.")


def _why_unused(override: Override, branches: list[Branch], composer: Composer) -> str:
    key, group = override.key, override.key.split(".")[0]
    if any(branch.node(key) is not None for branch in branches):
        return f"{override.text} is set again under another name. Give only one of the two."
    if group in branches[0].options:
        chosen = ",".join(dict.fromkeys(branch.options[group] for branch in branches))
        others = [Branch("", *composer.compose([f"{group}={o}"])) for o in composer.options(group)]
        if having := [other.options[group] for other in others if other.node(key) is not None]:
            return f"{group}={chosen} has no setting {key}. It applies to: {', '.join(having)}."
    configs: list[Any] = [OmegaConf.to_container(branch.config) for branch in branches]
    known = {name for config in configs for name in flatten(config)} | set(branches[0].options)
    near = suggestion(key, (name for name in known if not name.endswith("_target_")))
    if not near.startswith("Did"):
        alike = sorted(name for name in known if name.endswith(f".{key}"))
        near = f"Did you mean {alike[0]}?" if alike else f"See --help, or add it with +{key}=..."
    return f"There is no setting {key}. {near}"
