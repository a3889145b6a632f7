"""dimsweep from Python."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from dimsweep.config.composer import Composer
from dimsweep.config.plan import make_plan
from dimsweep.data.arrays import from_arrays
from dimsweep.data.dataset import Source
from dimsweep.errors import InputError
from dimsweep.interpreter import tuned_interpreter
from dimsweep.report.answer import sentences
from dimsweep.report.formats import records
from dimsweep.report.publishing import publish
from dimsweep.report.tables import leaderboards
from dimsweep.sweep.listener import Listener
from dimsweep.sweep.run import Sweep


class _PrintingNotes(Listener):
    def note(self, text: str) -> None:
        print(text)


@tuned_interpreter()
def run_sweep(
    X: Any,
    y: Any,
    *overrides: str,
    groups: Any = None,
    image_shape: Sequence[int] | None = None,
    test: tuple[Any, Any] | None = None,
) -> pd.DataFrame:
    """Run `dimsweep train -m OVERRIDES` on arrays, and return its leaderboard, best first.

    `X` is (rows, features), a stack of images or a DataFrame, and `y` holds a label for each row.
    Rows that share a value in `groups` stay on one side of the split. `test` is an (X, y) pair to
    use as the test rows. The frame's `attrs` hold the `answer`, `best_model` and `sweep_id`.
    """
    if not all(isinstance(text, str) for text in overrides):
        raise InputError('Give each setting as text of its own: run_sweep(X, y, "reducer.k=2:9").')
    if any(text.startswith("data=") for text in overrides):
        raise InputError("run_sweep takes its data from X and y. Leave out data=.")

    def load(**settings: Any) -> Source:
        settings["image_shape"] = image_shape or settings["image_shape"]
        return from_arrays(X, y, groups=groups, test=test, **settings)

    command = f"dimsweep.run_sweep({', '.join(['X', 'y', *map(repr, overrides)])})"
    plan = make_plan(
        ["data=arrays", *overrides], multirun=True, composer=Composer(), command=command
    )
    sweep = Sweep(plan, _PrintingNotes(), load)
    if plan.settings.dry_run:
        return pd.DataFrame(sweep.preview(), columns=["name", "status"])
    summary = sweep.run(publish).summary
    best = summary.model_runs.get("best")
    frame = pd.DataFrame(records(leaderboards(summary)))
    frame.attrs = {
        "answer": " ".join(line for section in summary.sections for line in sentences(section)),
        "best_model": best and best.model_uri,
        "sweep_id": summary.sweep and summary.sweep.id,
    }
    return frame
