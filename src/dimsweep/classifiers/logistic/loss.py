"""The log-loss, which both solvers minimise beside an L2 penalty on all but the intercept."""

import numpy as np

from dimsweep.arrays import Array

LOWEST_LOGIT = -40  # odds below this would become denormal numbers, which are slow to multiply


def log_loss(logits: Array, labels: Array, shares: Array) -> tuple[Array, Array]:
    """Return the weighted loss (...) and its derivative by each logit (..., classes, rows).

    `logits` are (..., classes, rows) in C order, and `shares` (..., rows) weigh the rows.
    """
    *problems, classes, rows = logits.shape
    starts = np.arange(0, logits.size, classes * rows).reshape(*problems, 1)
    true = starts + (labels * rows + np.arange(rows))
    odds = logits - logits.max(axis=-2, keepdims=True)
    margins = odds.take(true)
    np.exp(odds.clip(LOWEST_LOGIT, 0, out=odds), out=odds)
    # The wrong classes are summed apart, since 1 - p would lose all its digits where p is near 1.
    right = odds.take(true)
    odds.ravel()[true] = 0
    wrong = np.ones(classes, odds.dtype) @ odds
    odds.ravel()[true] = -wrong
    total = right + wrong
    odds *= (shares / total)[..., None, :]
    losses = np.log(total) - margins
    losses += (right - total) + wrong  # what rounding took from the total, and so from its log
    return (losses * shares).sum(axis=-1, dtype=np.float64), odds
