"""A figure with its words, and what all figures must agree on: colours, and whom they show."""

from dataclasses import dataclass

from dimsweep.figures.charts import Chart
from dimsweep.figures.style import COLOURS, DARK, MUTED
from dimsweep.selection.leaderboard import Row
from dimsweep.selection.summary import Section, Summary
from dimsweep.tracking.records import Tag


@dataclass(frozen=True)
class Exhibit:
    stem: str  # of its file name
    title: str
    caption: str  # how to read it
    alt: str  # what it shows, for a reader who cannot see it
    chart: Chart


class Palette:
    """Each reducer's colour and marker. It keeps its colour in the MLflow UI, if that is free."""

    def __init__(self, summary: Summary) -> None:
        rows = [row for each in summary.sections for row in each.board.rows if not row.is_baseline]
        wishes = {row.reducer: row.runs[0].tags.get(Tag.COLOUR) for row in rows}
        self._numbers: dict[str, int] = {}
        for reducer in sorted(wishes):
            free = [n for n in range(len(COLOURS)) if n not in self._numbers.values()]
            wished = [n for n in free if COLOURS[n] == wishes[reducer]]
            self._numbers[reducer] = [*wished, *free, len(self._numbers)][0]

    def colour(self, row: Row) -> str:
        if row.is_baseline:
            return DARK if row.is_rounded else MUTED
        return COLOURS[self._numbers[row.reducer] % len(COLOURS)]

    def marker(self, row: Row) -> int:
        """Where colours run out and repeat, the markers are shifted against them."""
        lap, place = divmod(self._numbers.get(row.reducer, 0), len(COLOURS))
        return (place + lap) % len(COLOURS)


def name_of(row: Row) -> str:
    return row.name.replace(row.reducer, "no reduction", 1) if row.is_baseline else row.name


def recommended(section: Section) -> Row | None:
    answer = section.recommendation
    return answer.smallest.row if answer and answer.smallest else None


def subject(section: Section) -> Row:
    """The setting that the report is about: the recommended one, or else the best."""
    return recommended(section) or section.board.ranked[0]


def shown_code(section: Section) -> Row | None:
    """The subject or, if that keeps everything, the code that the answer offers instead."""
    answer, rows = section.recommendation, [subject(section)]
    if answer and not answer.beats_guessing:
        return None
    if answer:
        rows += [pick.row for pick in (*answer.by_kind.values(), *answer.trades.values())]
    return next((row for row in rows if not row.is_baseline), None)


def uncompressed(section: Section) -> Row | None:
    """The best setting without any reduction, from this sweep or from another."""
    return next((row for row in section.board.ranked if not row.is_code), None) or section.baseline
