"""What the Python calls return."""

from base64 import b64encode
from functools import cached_property
from html import escape
from typing import Any

import pandas as pd

from dimsweep.applying.model import StoredModel
from dimsweep.errors import InputError
from dimsweep.figures import raster
from dimsweep.figures.charts import Plot
from dimsweep.interpreter import tuned_interpreter
from dimsweep.model_names import MODEL_NAMES
from dimsweep.report import tables
from dimsweep.report.answer import sentences
from dimsweep.report.formats import cells, records
from dimsweep.report.gallery.curves import main_curve, told
from dimsweep.report.plain_text import as_text
from dimsweep.selection.summary import Section, Summary
from dimsweep.text import printable
from dimsweep.tracking.artifacts import model_location

SHOWN_LEADERS = 5
TEXT_WIDTH = 100


def leaderboard_frame(summary: Summary) -> pd.DataFrame:
    """What `dimsweep compare --format csv` prints, with the answer in its `attrs`."""
    best = summary.model_runs.get("best")
    frame = pd.DataFrame(records(tables.leaderboards(summary)))
    frame.attrs = {
        "answer": " ".join(line for section in summary.sections for line in sentences(section)),
        "best_model": best and best.model_uri,
        "sweep_id": summary.sweep and summary.sweep.id,
    }
    return frame


def _short_table(section: Section) -> tables.Listing:
    """The leaders, the baseline, and every setting that the answer names."""
    rows, answer = section.board.rows, section.recommendation
    kept = {*rows[:SHOWN_LEADERS], *([*answer.named, answer.reference.row] if answer else ())}
    return tables.leaderboard(section, [row for row in rows if row in kept])


class FindResult:
    """The answer of `dimsweep.find`. It shows itself, in a notebook with its curve."""

    def __init__(self, summary: Summary) -> None:
        assert summary.sweep
        self._summary = summary
        self.sweep_id = summary.sweep.id

    @cached_property
    def answer(self) -> str:
        """What to keep and what to expect of it, a sentence or two to a line."""
        return "\n".join(line for each in self._summary.sections for line in sentences(each))

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each setting, best first, as `run_sweep` returns it."""
        return leaderboard_frame(self._summary)

    @property
    def models(self) -> dict[str, str]:
        """The URI of each model that the answer names. `load` takes these names."""
        return {name: run.model_uri for name, run in self._summary.model_runs.items()}

    @cached_property
    def model(self) -> StoredModel:
        """The recommended model, with `predict`, `transform` and `reconstruct`."""
        return self.load("smallest")

    @cached_property
    def transformer(self) -> Any:
        """The recommended code as a fitted scikit-learn transformer."""
        return self.model.transformer

    def load(self, name: str) -> StoredModel:
        """One of `models`. Raises InputError with the reason if the answer has no such model."""
        from dimsweep.models import load_model

        if name not in MODEL_NAMES:
            raise InputError(f"There is no model '{name}'. This has: {', '.join(self.models)}.")
        run = self._summary.run_named(name)
        if run.why_no_model:
            raise InputError(f"{run.name} has no model: {run.why_no_model.rstrip('.')}.")
        # By its place, which holds even if the working folder has changed since.
        return load_model(model_location(self._summary.sections[0].evidence.store, run))

    def plot(self, ax: Any = None) -> Any:
        """Draw the score against the code size on Matplotlib axes, new if None, and return them."""
        if not self._curve:
            raise InputError("A curve needs two settings that finished. Try several sizes.")
        with tuned_interpreter():
            from dimsweep.figures.paper import drawn_on

            return drawn_on(self._curve, ax)

    @cached_property
    def _curve(self) -> Plot | None:
        return main_curve(self._summary)

    def _tables(self) -> list[tuple[Section, tables.Listing]]:
        sections = self._summary.sections
        listings = tables.captioned(self._summary, [*map(_short_table, sections)])
        return list(zip(sections, listings, strict=True))

    def __repr__(self) -> str:
        blocks = []
        for section, table in self._tables():
            blocks += [printable("\n".join(sentences(section))), as_text(table, TEXT_WIDTH)]
        return "\n\n".join(blocks)

    def _repr_html_(self) -> str:
        """Without styles or scripts, which a notebook that is not trusted would lose."""
        parts = []
        for section, table in self._tables():
            headline, *others = map(escape, sentences(section))
            parts.append(f"<p><strong>{headline}</strong></p>")
            parts.append(f"<ul>{''.join(f'<li>{line}</li>' for line in others)}</ul>")
            if self._curve and section is self._summary.decisive[0]:
                png = b64encode(raster.png(raster.plot_picture(self._curve))).decode()
                alt = escape(told(self._curve))
                parts.append(f'<img alt="{alt}" src="data:image/png;base64,{png}">')
            shown = [column for column in table.columns if column.for_people]
            frame = pd.DataFrame(
                zip(*map(cells, shown), strict=True), columns=[each.title for each in shown]
            )
            parts.append(frame.to_html(index=False, border=0))
            notes = "<br>".join(escape(note) for note in (table.caption, *table.notes) if note)
            parts.append(f"<p><small>{notes.replace('   ', '&emsp;')}</small></p>")
        # These classes keep a name such as $x$ from being typeset.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
