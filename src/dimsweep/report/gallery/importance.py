"""Which settings mattered in a search, by Optuna's estimate."""

import warnings
from statistics import median
from typing import Any

from dimsweep.metric_names import badness
from dimsweep.report.tables import value_of
from dimsweep.selection.leaderboard import Board

MIN_SETTINGS = 6


def setting_importance(board: Board) -> dict[str, float]:
    import optuna
    from optuna import distributions

    columns: dict[str, list[Any]] = {}
    spaces: dict[str, distributions.BaseDistribution] = {}
    for key in board.keys:
        values = [value_of(row, key) for row in board.ranked]
        known = [value for value in values if value is not None]
        if len(set(known)) < 2:
            continue
        # Optuna needs a value in every trial. Where a setting does not apply, it gets a usual one.
        if all(isinstance(value, int | float) for value in known):
            columns[key] = [median(known) if value is None else value for value in values]
            log = 0 < 30 * min(known) < max(known)
            spaces[key] = distributions.FloatDistribution(min(known), max(known), log=log)
        else:
            columns[key] = [
                str(known[n % len(known)] if v is None else v) for n, v in enumerate(values)
            ]
            spaces[key] = distributions.CategoricalDistribution(sorted(set(columns[key])))
    losses = [badness(board.metric, row.mean(board.metric) or 0) for row in board.ranked]
    if len(columns) < 2 or len(losses) < MIN_SETTINGS or len(set(losses)) < 2:
        return {}
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study()
    for number, loss in enumerate(losses):
        params = {key: values[number] for key, values in columns.items()}
        study.add_trial(optuna.create_trial(params=params, distributions=spaces, value=loss))
    with warnings.catch_warnings(action="ignore"):
        evaluator = optuna.importance.PedAnovaImportanceEvaluator(target_quantile=0.3)
        return optuna.importance.get_param_importances(study, evaluator=evaluator)
