"""`dimsweep train`."""

import shlex
from argparse import ArgumentParser, Namespace

from omegaconf import OmegaConf

from dimsweep.cli.train_help import train_help
from dimsweep.config.composer import Composer
from dimsweep.config.plan import Plan, make_branches, make_plan
from dimsweep.errors import InputError


def parse(arguments: list[str], command: str = "train") -> Namespace:
    """Hydra's flags, under Hydra's names."""
    parser = ArgumentParser(
        f"dimsweep {command}", add_help=False, usage="%(prog)s [-m] [key=value ...]"
    )
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("-h", "--help", action="store_true")
    parser.add_argument("-m", "--multirun", action="store_true")
    parser.add_argument("-r", "--run", action="store_true")
    parser.add_argument("-c", "--cfg", choices=["job"])
    parser.add_argument("-p", "--package")
    parser.add_argument("--resolve", action="store_true")
    parser.add_argument("-cd", "-cp", "--config-dir", "--config-path", action="append", default=[])
    parser.add_argument("-cn", "--config-name", default="train")
    return parser.parse_intermixed_args(arguments)


def main(arguments: list[str]) -> int:
    return train(parse(arguments), shlex.join(["dimsweep", "train", *arguments]), brief=False)


def train(options: Namespace, command: str, *, brief: bool) -> int:
    """`command` is what was typed. If `brief`, the answer comes without any table."""
    composer = Composer(options.config_dir, options.config_name)
    if options.help:
        print(train_help(composer, options.overrides))
        return 0
    if options.cfg:
        _print_configs(options, composer)
        return 0
    plan = make_plan(
        options.overrides, multirun=options.multirun, composer=composer, command=command
    )
    return _run(plan, brief=brief)


def _print_configs(options: Namespace, composer: Composer) -> None:
    """One YAML document for each choice of options. A swept setting shows its first value."""
    documents = []
    for branch in make_branches(options.overrides, multirun=options.multirun, composer=composer)[0]:
        config = branch.node(options.package) if options.package else branch.config
        if not OmegaConf.is_config(config):
            raise InputError(f"--package {options.package} is no section of the config.")
        swept = [axis.override.text for axis in (branch.axes | branch.repeats).values()]
        heading = f"# swept: {' '.join(swept)}\n" if swept else ""
        documents.append(heading + OmegaConf.to_yaml(config, resolve=options.resolve))
    print("---\n".join(documents), end="")


def _run(plan: Plan, *, brief: bool) -> int:
    from dimsweep.cli.terminal import Terminal, print_outcome, print_preview
    from dimsweep.report.publishing import ReportPublisher
    from dimsweep.sweep.run import Sweep

    with Terminal(plan.settings.search.metrics[0], brief=brief) as terminal:
        sweep = Sweep(plan, terminal)
        outcome = sweep.preview() if plan.settings.dry_run else sweep.run(ReportPublisher())
    if isinstance(outcome, list):
        print_preview(outcome)
        return 0
    print_outcome(outcome, terminal, searched=plan.settings.search.adaptive)
    return 1 if outcome.summary.failures or not outcome.summary.model_runs else 0
