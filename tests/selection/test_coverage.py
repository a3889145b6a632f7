"""Whole trials on generated tables whose true score is known from many more rows."""

import numpy as np
import pytest
from sklearn.metrics import f1_score

from dimsweep.classifiers.logistic import Logistic
from dimsweep.reducers.identity import NoReduction
from dimsweep.selection.estimates import Estimate
from dimsweep.selection.uncertainty import interval
from dimsweep.trial.course import Trial
from dimsweep.trial.fits import Candidate
from fitting import outcomes_of, partition_of


def questionnaire(rng, scale):
    """Three yes-or-no answers, so that hundreds of people agree by chance."""
    answers = rng.integers(0, 2, (600 * scale, 3))
    return answers, rng.logistic(answers @ [3, 2.25, -2.25] - 1.5) > 0, None


def copied_rows(rng, scale):
    rows = rng.normal(size=(200 * scale, 5))
    return np.repeat(rows, 4, axis=0), np.repeat(rng.logistic(2 * rows[:, 0]) > 0, 4), None


def patients(rng, scale):
    bodies, patient = rng.normal(size=(120 * scale, 5)), np.repeat(np.arange(120 * scale), 6)
    visits = bodies[patient] + 0.1 * rng.normal(size=(len(patient), 5))
    return visits, (rng.logistic(2 * bodies[:, 0]) > 0)[patient], patient


@pytest.mark.parametrize("draw", [questionnaire, copied_rows, patients])
def test_intervals_cover_the_truth(draw):
    rng, candidates = np.random.default_rng(0), [Candidate(NoReduction(), Logistic())]
    tables = [draw(rng, 1) for _ in range(60)]
    trials = [
        Trial(str(n), partition_of(X, y, groups=groups, folds=3, test=0.3), candidates)
        for n, (X, y, groups) in enumerate(tables)
    ]
    X, y, _ = draw(rng, 40)
    covered = []
    for result in outcomes_of(trials).values():
        truth = f1_score(y, result.model.predict(X), average="macro")
        found = interval(Estimate.of([result.details], ["0"], "test", "f1_macro"))
        covered.append(found.low <= truth <= found.high)
    assert np.mean(covered) >= 0.88
