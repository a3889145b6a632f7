"""Prints tables and answers."""

import shutil
from datetime import datetime
from textwrap import fill

from dimsweep.report import tables
from dimsweep.report.answer import sentences
from dimsweep.report.plain_text import as_text
from dimsweep.selection.summary import Section, Summary
from dimsweep.text import printable
from dimsweep.tracking.lookup import sweeps
from dimsweep.tracking.store import Store


def _width() -> int:
    return max(60, shutil.get_terminal_size().columns)


def _answer(section: Section) -> str:
    lines = (printable(sentence) for sentence in sentences(section))
    return "\n".join(
        fill(line, _width(), subsequent_indent="  ", break_on_hyphens=False) for line in lines
    )


def print_answers(summary: Summary) -> None:
    """Without the tables."""
    blocks = []
    for section in summary.sections:
        scored_on = printable(f"Scored on {section.board.label}:")
        heading = f"{scored_on}\n" if len(summary.sections) > 1 else ""
        blocks.append(heading + _answer(section))
    print("\n\n".join(blocks))


def print_summary(summary: Summary, boards: list[tables.Listing], *, per_class: bool) -> None:
    width = _width()
    if len(boards) > 1:
        print("These runs used different data or splits, so they are ranked apart.\n")
    blocks = []
    for section, board in zip(summary.sections, boards, strict=True):
        published = tables.published(section)
        if not per_class:
            published = published[:1]
        blocks += [as_text(table, width) for table in [board, *published]]
        blocks.append(_answer(section))
    if summary.caution:
        blocks.append(fill(summary.caution, width))
    print("\n\n".join(blocks))


def print_sweeps(store: Store) -> None:
    runs = sweeps(store)[::-1]
    experiments = {number: name for name, number in store.experiments().items()}
    columns = {
        "id": [run.id[:8] for run in runs],
        "started": [f"{datetime.fromtimestamp(run.start_time / 1000):%F %R}" for run in runs],
        "status": [run.outcome for run in runs],
        "experiment": [experiments[run.experiment_id] for run in runs],
        "sweep": [run.name for run in runs],
    }
    table = tables.Listing([tables.Field(name, name, values) for name, values in columns.items()])
    print(as_text(table, _width()))
