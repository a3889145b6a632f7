"""Chooses among a trial's candidates, on its held-out rows."""

import numpy as np

from dimsweep.scoring import Predictions

MOST_KEPT = 4
HOPELESS = 2.0  # standard errors behind the leader


def best_candidate(rivals: dict[int, Predictions], score: str) -> int:
    """The number of the candidate with the best score."""
    return _ranked(rivals, score)[0]


def promising(rivals: dict[int, Predictions], score: str, *, only_the_best: bool) -> list[int]:
    """The candidates that are worth more fits, given how each predicts the same few rows."""
    leader, *others = _ranked(rivals, score)
    if only_the_best:
        return [leader]
    lead, influence = rivals[leader].score(score), rivals[leader].influence(score)
    kept = [leader]
    for number in others:
        error = np.linalg.norm(influence - rivals[number].influence(score))
        if lead - rivals[number].score(score) <= HOPELESS * error:
            kept.append(number)
    return sorted(kept[:MOST_KEPT])


def _ranked(rivals: dict[int, Predictions], score: str) -> list[int]:
    """Few rows give many ties, which the probabilities break, and then the candidates' order."""

    def badness(number: int) -> tuple[float, float, int]:
        predictions = rivals[number]
        return -round(predictions.score(score), 12), round(predictions.brier(), 4), number

    return sorted(rivals, key=badness)
