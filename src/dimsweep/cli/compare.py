"""`dimsweep compare`."""

import sys
from argparse import ArgumentParser

from dimsweep.errors import InputError


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        "dimsweep compare", description="Show runs as a table, a row per setting."
    )
    add = parser.add_argument
    add(
        "names",
        nargs="*",
        metavar="NAME",
        help="sweep ids, run ids or experiments (default: the latest sweep)",
    )
    add("-e", "--experiment", action="append", default=[], help="all the runs of this experiment")
    add("--list", action="store_true", help="list the sweeps, with their ids")
    add(
        "--filter",
        action="append",
        default=[],
        metavar="TEST",
        help="as in reducer=pca or 'k<=32'; may be repeated",
    )
    add("--sort", metavar="COLUMNS", help="as in k, or test/accuracy:desc,k")
    add("--columns", help="params and metrics, as in k,test/accuracy,explained_variance")
    shapes = parser.add_mutually_exclusive_group().add_argument
    shapes(
        "--pivot",
        nargs="?",
        const="reducer,k",
        metavar="DOWN,ACROSS",
        help="a grid of one metric (default: reducer,k)",
    )
    shapes(
        "--per-class",
        action="store_true",
        help="F1 for each class, on test or else validation rows",
    )
    add("--top", type=int, metavar="N", help="only the first N rows")
    add("--format", choices=["table", "csv", "markdown", "latex", "json"], default="table")
    return parser


def main(arguments: list[str]) -> int:
    options = _parser().parse_intermixed_args(arguments)
    from dimsweep.cli.output import print_summary, print_sweeps
    from dimsweep.report import tables
    from dimsweep.report.formats import FORMATS
    from dimsweep.report.query import Query
    from dimsweep.selection.summary import summarise
    from dimsweep.tracking import lookup
    from dimsweep.tracking.records import Tag
    from dimsweep.tracking.store import Store

    store = Store()
    with store.explaining_errors():
        if options.list:
            print_sweeps(store)
            return 0
        runs, sweeps = lookup.select(store, options.names + options.experiment)
        if not runs:
            raise InputError(
                "There are no runs to show there. 'dimsweep compare --list' lists the sweeps."
            )
        last = sweeps[-1] if sweeps else None
        alone = last and all(Tag.member_of(last.id) in run.tags for run in runs)
        summary = summarise(store, runs, last if alone else None, like=last)
        query = Query(
            options.filter,
            options.sort,
            options.columns,
            options.pivot,
            options.per_class,
            options.top,
        )
        boards = query.apply(summary)
        if options.format == "table":
            print_summary(summary, boards, per_class=options.per_class)
            return 0
        if options.format in ("markdown", "latex"):
            boards += [table for section in summary.sections for table in tables.published(section)]
        sys.stdout.write(FORMATS[options.format](boards))
    return 0
