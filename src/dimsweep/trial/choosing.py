"""Chooses among a trial's candidates, on its held-out rows."""

from dimsweep.scoring import Predictions

FEW_ROWS = 60  # so few tell candidates apart badly, and make more fits cheap
KEPT, KEPT_ON_FEW_ROWS = 2, 4


def best_candidate(rivals: dict[int, Predictions], score: str) -> int:
    """The number of the candidate with the best score."""
    return _ranked(rivals, score)[0]


def promising(rivals: dict[int, Predictions], score: str, *, only_the_best: bool) -> list[int]:
    """The candidates that are worth more fits, given how each predicts the same few rows.

    Beside the leader, they are those with the best probabilities, which luck moves less.
    """
    leader, *others = _ranked(rivals, score)
    if only_the_best:
        return [leader]
    others.sort(key=lambda number: rivals[number].brier())
    count = KEPT_ON_FEW_ROWS if len(rivals[leader].labels) < FEW_ROWS else KEPT
    return sorted([leader, *others][:count])


def _ranked(rivals: dict[int, Predictions], score: str) -> list[int]:
    """Few rows give many ties, which the probabilities break, and then the candidates' order."""

    def badness(number: int) -> tuple[float, float, int]:
        predictions = rivals[number]
        return -round(predictions.score(score), 12), round(predictions.brier(), 4), number

    return sorted(rivals, key=badness)
