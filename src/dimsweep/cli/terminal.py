"""What a sweep shows while it runs, and when it ends."""

import shlex
import sys
from time import monotonic
from typing import TYPE_CHECKING, Self

from dimsweep.cli.output import print_answers, print_summary
from dimsweep.metric_names import title
from dimsweep.report import tables
from dimsweep.report.answer import next_command
from dimsweep.selection.leaderboard import Row
from dimsweep.selection.summary import Section, Summary
from dimsweep.sweep.listener import Listener
from dimsweep.text import printable, without_passwords
from dimsweep.tracking.artifacts import local_folder, shown_path
from dimsweep.tracking.records import Run, Tag
from dimsweep.tracking.views import view_link
from dimsweep.wording import counted

if TYPE_CHECKING:
    from rich.progress import Progress

    from dimsweep.sweep.run import Completed

SHOWN_ROWS = 24
SHOWN_LEADERS = 10


class Terminal(Listener):
    """A progress bar on a terminal, and a plain line for each trial when piped."""

    def __init__(self, metric: str, *, brief: bool) -> None:
        """If `brief`, it lists no trials but failed ones."""
        self._metric, self.brief = metric, brief
        self.fitted = self.reused = self._total = 0
        self.started = monotonic()
        self._bar: Progress | None = None

    def __enter__(self) -> Self:
        if sys.stderr.isatty() and sys.stdout.isatty():
            from rich import progress

            self._bar = progress.Progress(
                progress.BarColumn(24),
                progress.MofNCompleteColumn(),
                progress.TimeElapsedColumn(),
                progress.TextColumn("{task.description}", markup=False),
                transient=True,
                refresh_per_second=5,
            )
            self._task = self._bar.add_task("Reading the data", total=None)
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    def note(self, text: str) -> None:
        print(printable(without_passwords(text)), flush=True)

    def expect(self, trials: int) -> None:
        self._total = self.fitted + self.reused + trials
        if self._bar:
            self._bar.update(self._task, total=self._total)

    def working(self, text: str) -> None:
        if self._bar:
            self._bar.update(self._task, description=printable(text)[:38])

    def settled(self, run: Run, *, reused: bool) -> None:
        self.reused += reused
        self.fitted += not reused
        if self._bar:
            self._bar.advance(self._task)
        total = f"/{self._total}" if self._total else ""
        place = f"[{self.fitted + self.reused}{total}] {run.name}"
        if run.outcome == "failed":
            print(
                printable(f"{place} FAILED: {run.tags.get(Tag.ERROR)}"), file=sys.stderr, flush=True
            )
        elif not (self._bar or reused or self.brief):
            score = run.metrics.get(self._metric)
            result = run.outcome if score is None else f"{title(self._metric)} {score:.4f}"
            self.note(f"{place}: {result}")


def _short_list(section: Section) -> list[Row]:
    board = section.board
    if len(board.rows) <= SHOWN_ROWS:
        return board.rows
    kept = {
        *board.rows[:SHOWN_LEADERS],
        *section.models.values(),
        *section.leaders(SHOWN_LEADERS),
        *section.front,
    }
    return [row for row in board.rows if row in kept]


def print_outcome(completed: "Completed", terminal: Terminal, *, searched: bool) -> None:
    summary, seconds = completed.summary, monotonic() - terminal.started
    reused = f", reused {terminal.reused:,}" if terminal.reused else ""
    print(f"Fitted {counted(terminal.fitted, 'trial')}{reused} in {seconds:.1f} s.\n")
    if terminal.brief:
        print_answers(summary)
    else:
        boards = [tables.leaderboard(section, _short_list(section)) for section in summary.sections]
        print_summary(summary, tables.captioned(summary, boards), per_class=False)
    if len(summary.decisive) == 1 and (command := next_command(summary.decisive[0])):
        print(f"Next: {command}")
    assert summary.sweep
    store, folder = summary.sections[0].evidence.store, local_folder(summary.sweep)
    pointers = {"Table": "dimsweep compare"} if terminal.brief else _model_pointers(summary)
    if completed.registered:
        pointers["Registered"] = completed.registered
    pointers["Report"] = shown_path(folder / "report.html") if folder else "dimsweep report"
    if searched:
        pointers["Study"] = f"optuna-dashboard {shlex.quote(shown_path(completed.journal))}"
    pointers["MLflow UI"] = "dimsweep ui"
    if store.is_server:
        pointers["MLflow UI"] = view_link(store.address, summary.sweep, "table")
    print("", *(f"{name + ':':<12}{text}" for name, text in pointers.items()), sep="\n")


def _model_pointers(summary: Summary) -> dict[str, str]:
    def pointer(run: Run) -> str:
        text = run.model_uri if run.has_model else printable(f"none, as {run.why_no_model}")
        return f"{text} (of the first table)" if len(summary.decisive) > 1 else text

    best, smallest = map(summary.model_runs.get, ("best", "smallest"))
    pointers = {"Best model": pointer(best)} if best else {}
    if smallest and smallest is not best:
        pointers["Smallest"] = pointer(smallest)
    return pointers


def print_preview(trials: list[tuple[str, str]]) -> None:
    for name, state in trials:
        print(f"{state:<8}{printable(name)}")
    done = sum(state == "done" for _, state in trials)
    print(f"{counted(len(trials), 'trial')}: {done:,} done, {len(trials) - done:,} to fit.")
