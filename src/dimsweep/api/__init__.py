"""dimsweep from Python."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from dimsweep.api.call import Call
from dimsweep.api.progress import Progress
from dimsweep.api.result import FindResult, leaderboard_frame
from dimsweep.errors import InputError
from dimsweep.interpreter import tuned_interpreter
from dimsweep.report.publishing import ReportPublisher
from dimsweep.sweep.run import Sweep

__all__ = ["FindResult", "find", "run_sweep"]


@tuned_interpreter()
def find(
    X: Any,
    y: Any,
    *overrides: str,
    groups: Any = None,
    image_shape: Sequence[int] | None = None,
    test: tuple[Any, Any] | None = None,
    reducers: Mapping[str, Any] | None = None,
    classifiers: Mapping[str, Any] | None = None,
) -> FindResult:
    """Say how far `X` can be compressed before `y` is predicted worse, as `dimsweep find` does.

    Args:
        X: (rows, features), dense or sparse; a DataFrame; or images, (rows, height, width[, 3]).
        y: (rows,) labels.
        overrides: Settings as on the command line, such as "search.tolerance=0.02".
        groups: (rows,) values. Rows that share one stay on one side of every split.
        image_shape: Of one row, if the rows are flattened images.
        test: An (X, y) pair of rows on which nothing is fitted or chosen.
        reducers: scikit-learn transformers by name, to compare beside dimsweep's own.
        classifiers: Likewise, classifiers.

    Returns:
        The answer, its table and curve, and the recommended model.

    Raises:
        InputError: Before any run exists, if a setting or the data cannot be used.
    """
    call = Call("find", X, y, overrides, groups, image_shape, test, reducers, classifiers)
    with call.planned("sweep=find") as plan, Progress() as progress:
        if plan.settings.dry_run:
            raise InputError('For a dry run, call run_sweep(X, y, "sweep=find", "dry_run=true").')
        return FindResult(Sweep(plan, progress, call.load).run(ReportPublisher()).summary)


@tuned_interpreter()
def run_sweep(
    X: Any,
    y: Any,
    *overrides: str,
    groups: Any = None,
    image_shape: Sequence[int] | None = None,
    test: tuple[Any, Any] | None = None,
    reducers: Mapping[str, Any] | None = None,
    classifiers: Mapping[str, Any] | None = None,
) -> pd.DataFrame:
    """Run `dimsweep train -m OVERRIDES` on arrays. The arguments are those of `find`.

    Returns:
        The leaderboard, best first. Its `attrs` hold the `answer`, `best_model` and `sweep_id`.
    """
    call = Call("run_sweep", X, y, overrides, groups, image_shape, test, reducers, classifiers)
    with call.planned() as plan, Progress() as progress:
        sweep = Sweep(plan, progress, call.load)
        if plan.settings.dry_run:
            return pd.DataFrame(sweep.preview(), columns=["name", "status"])
        return leaderboard_frame(sweep.run(ReportPublisher()).summary)
