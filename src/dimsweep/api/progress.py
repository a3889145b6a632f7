"""What a sweep shows while a Python call waits for it."""

import sys
from time import monotonic
from typing import Self

from dimsweep.sweep.listener import Listener
from dimsweep.text import printable, without_passwords
from dimsweep.tracking.records import Run, Tag

BAR = 20  # characters
DOING = 36
PAUSE = 0.1  # seconds between two drawings, since a notebook sends each to the browser


class Progress(Listener):
    """One line that redraws itself, which terminals and notebooks both understand.

    When piped there is no such line, and notes go to standard error.
    """

    def __init__(self) -> None:
        self._is_watched = "ipykernel" in sys.modules or sys.stdout.isatty()
        self._done = self._total = 0
        self._doing, self._line = "Reading the data", ""
        self._started = self._drawn = monotonic()

    def __enter__(self) -> Self:
        self._draw()
        return self

    def __exit__(self, *_: object) -> None:
        self._show("")

    def note(self, text: str) -> None:
        self._show("")
        stream = sys.stdout if self._is_watched else sys.stderr
        print(printable(without_passwords(text)), file=stream, flush=True)
        self._draw()

    def expect(self, trials: int) -> None:
        self._total = self._done + trials
        self._draw()

    def working(self, text: str) -> None:
        self._doing = printable(text).replace("\n", " ")[:DOING]
        self._draw()

    def settled(self, run: Run, *, reused: bool) -> None:
        self._done += 1
        if run.outcome == "failed":
            self.note(f"{run.name} FAILED: {run.tags.get(Tag.ERROR)}")
        elif self._done == self._total or monotonic() - self._drawn > PAUSE:
            self._draw()

    def _draw(self) -> None:
        self._drawn = monotonic()
        filled = min(BAR, BAR * self._done // self._total) if self._total else 0
        count = f"{self._done}/{self._total or '?'}"
        seconds = f"{self._drawn - self._started:.0f} s"
        self._show(f"[{'#' * filled:<{BAR}}] {count}  {seconds}  {self._doing}")

    def _show(self, line: str) -> None:
        if self._is_watched and line != self._line:
            print(line.ljust(len(self._line)), end="\r", flush=True)
            self._line = line
