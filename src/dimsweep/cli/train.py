"""`dimsweep train`."""

from argparse import ArgumentParser, Namespace

from omegaconf import OmegaConf

from dimsweep.cli.train_help import train_help
from dimsweep.config.composer import Composer
from dimsweep.config.plan import Plan, make_branches, make_plan
from dimsweep.errors import InputError


def _parse(arguments: list[str]) -> Namespace:
    """Hydra's flags, under Hydra's names."""
    parser = ArgumentParser("dimsweep train", add_help=False, usage="%(prog)s [-m] [key=value ...]")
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
    options = _parse(arguments)
    composer = Composer(options.config_dir, options.config_name)
    if options.help:
        print(train_help(composer, options.overrides))
        return 0
    if options.cfg:
        _print_configs(options, composer)
        return 0
    flags = [f"--config-dir={folder}" for folder in options.config_dir]
    flags += [f"--config-name={options.config_name}"] * (options.config_name != "train")
    return _run(
        make_plan(options.overrides, multirun=options.multirun, composer=composer, flags=flags)
    )


def _print_configs(options: Namespace, composer: Composer) -> None:
    """One YAML document for each choice of options. A swept setting shows its first value."""
    documents = []
    for branch in make_branches(options.overrides, multirun=options.multirun, composer=composer)[0]:
        config = branch.node(options.package) if options.package else branch.config
        if not OmegaConf.is_config(config):
            raise InputError(f"--package {options.package} is no section of the config.")
        swept = [axis.override.text for axis in (branch.axes | branch.repeats).values()]
        heading = f"# swept: {' '.join(swept)}\n" * bool(swept)
        documents.append(heading + OmegaConf.to_yaml(config, resolve=options.resolve))
    print("---\n".join(documents), end="")


def _run(plan: Plan) -> int:
    from dimsweep.cli.terminal import Terminal, print_outcome, print_preview
    from dimsweep.sweep.run import Sweep

    with Terminal(plan.settings.search.metrics[0]) as terminal:
        sweep = Sweep(plan, terminal)
        outcome = sweep.preview() if plan.settings.dry_run else sweep.run()
    if isinstance(outcome, list):
        print_preview(outcome)
        return 0
    print_outcome(outcome, terminal, searched=plan.settings.search.adaptive)
    return 1 if outcome.summary.failures or not outcome.summary.best_run else 0
