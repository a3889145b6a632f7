"""`dimsweep report`."""

from argparse import ArgumentParser
from pathlib import Path

from dimsweep.cli.writing import add_force, check_replaceable, writing
from dimsweep.errors import InputError


def main(arguments: list[str]) -> int:
    parser = ArgumentParser(
        "dimsweep report", description="Rebuild a sweep's report from the store."
    )
    parser.add_argument(
        "sweep", nargs="?", help="its id, or an experiment (default: the latest sweep)"
    )
    parser.add_argument(
        "-o", "--output", type=Path, default=Path("report.html"), help="default: report.html"
    )
    parser.add_argument(
        "--figures", type=Path, metavar="FOLDER", help="also write each figure here"
    )
    parser.add_argument("--format", choices=["png", "pdf"], help="of those figures (default: png)")
    add_force(parser)
    options = parser.parse_args(arguments)
    if options.format and not options.figures:
        raise InputError("--format is for the figures. Add --figures FOLDER.")
    path = options.output / "report.html" if options.output.is_dir() else options.output
    if path.is_file() and path.suffix.lower() not in (".html", ".htm") and not options.force:
        raise InputError(
            f"{path} exists and is not a report. Give a name that ends in .html, or add --force."
        )
    check_replaceable(path, force=options.force)
    from dimsweep.report.page import export_figures, render
    from dimsweep.selection.summary import summarise
    from dimsweep.tracking import lookup
    from dimsweep.tracking.store import Store
    from dimsweep.wording import counted

    store = Store()
    with store.explaining_errors():
        sweep = lookup.find_sweep(store, options.sweep)
        summary = summarise(store, lookup.members(store, sweep), sweep)
        if not summary.sections:
            raise InputError(f"The sweep {sweep.id} has no runs. Repeat its command to fit them.")
        page, _ = render(summary)
    figures = dict(export_figures(summary, options.format or "png")) if options.figures else {}
    for name in figures:
        check_replaceable(options.figures / name, force=options.force)
    with writing(path, force=options.force) as file:
        file.write(page.encode())
    print(f"Wrote {path}. {summary.caution or ''}".strip())
    if options.figures:
        for name, content in figures.items():
            with writing(options.figures / name, force=options.force) as file:
                file.write(content)
        print(f"Wrote {counted(len(figures), 'figure')} to {options.figures}.")
    return 0
