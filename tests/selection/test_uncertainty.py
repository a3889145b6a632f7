"""Simulations in which the true scores are known."""

from statistics import NormalDist

import numpy as np
import pytest

from dimsweep import scoring
from dimsweep.selection.estimates import Estimate
from dimsweep.selection.uncertainty import Resampler, beats_guessing, interval, loss_bounds

TOLERANCE = 0.01


def simulate(rng, rows, accuracies, shares=(0.25,) * 4, own_luck=0.05):
    """Settings that mostly fail on the same hard rows, as neighbouring k do."""
    labels = rng.choice(len(shares), rows, p=shares)
    hardness, wrong = rng.random(rows), (labels + 1) % len(shares)
    runs = []
    for accuracy in accuracies:
        luck = np.where(rng.random(rows) < own_luck, rng.random(rows), hardness)
        predicted = np.where(luck < accuracy, labels, wrong)
        runs.append({"val_labels": labels, "val_predicted": predicted, "val_rows": np.arange(rows)})
    return runs


def estimate(*runs, score="f1_macro"):
    return Estimate.of(runs, ["0"] * len(runs), "val", score)


def ends(estimate):
    found = interval(estimate)
    return found.low, found.high


def called_as_good(rng, rows, accuracies, **options):
    estimates = [estimate(run) for run in simulate(rng, rows, accuracies, **options)]
    best = int(np.argmax([one.value for one in estimates]))
    others = [n for n in range(len(estimates)) if n != best]
    upper = loss_bounds(estimates[best], [estimates[n] for n in others], len(others))[1]
    return best, [n for n, bound in zip(others, upper, strict=True) if bound <= TOLERANCE]


@pytest.mark.parametrize("rows", [60, 200, 1500, 6000])
def test_a_code_that_loses_more_than_the_tolerance_is_rarely_shown_to_be_as_good(rows):
    """The hardest case: every smaller code is only just too bad."""
    rng, accuracies = np.random.default_rng(rows), np.array([*[0.85 - 0.0101] * 8, 0.85])
    outcomes = [called_as_good(rng, rows, accuracies) for _ in range(300)]
    wrong = [any(accuracies[best] - accuracies[good] > TOLERANCE) for best, good in outcomes]
    assert np.mean(wrong) <= 0.05


@pytest.mark.parametrize(("rows", "own_luck"), [(6000, 0.02), (20_000, 0.05)])
def test_a_code_that_is_as_good_is_found_given_enough_rows(rows, own_luck):
    """Two settings disagree on 1% of rows in the first case, and on 2.5% in the second."""
    rng, accuracies = np.random.default_rng(0), [0.849] + [0.85] * 15
    outcomes = [called_as_good(rng, rows, accuracies, own_luck=own_luck) for _ in range(100)]
    assert np.mean([0 in (best, *good) for best, good in outcomes]) >= 0.9


def test_equal_predictions_on_few_rows_prove_nothing():
    (run,) = simulate(np.random.default_rng(0), 60, [0.9])
    assert loss_bounds(estimate(run), [estimate(run)], 1)[1] > TOLERANCE


@pytest.mark.parametrize(
    "score", ["f1_macro", "accuracy", "precision_macro", "recall_macro", "balanced_accuracy"]
)
def test_intervals_cover_the_true_score(score):
    rng, shares = np.random.default_rng(1), (0.6, 0.3, 0.1)
    truth = estimate(*simulate(rng, 1_000_000, [0.85], shares), score=score).value
    intervals = [
        ends(estimate(*simulate(rng, 400, [0.85], shares), score=score)) for _ in range(500)
    ]
    assert 0.925 <= np.mean([low <= truth <= high for low, high in intervals]) <= 0.98


@pytest.mark.parametrize("accuracy", [0.7, 0.95])
@pytest.mark.parametrize("rows_each", [1, 2])
def test_intervals_allow_for_classes_of_very_few_rows(rows_each, accuracy):
    rng, labels = np.random.default_rng(5), np.repeat(np.arange(40), rows_each)

    def draw():
        wrong = (labels + rng.integers(1, 40, len(labels))) % 40
        predicted = np.where(rng.random(len(labels)) < accuracy, labels, wrong)
        rows = np.arange(len(labels))
        return estimate({"val_labels": labels, "val_predicted": predicted, "val_rows": rows})

    estimates = [draw() for _ in range(1000)]
    expected = np.mean([one.value for one in estimates])
    covered = [low <= expected <= high for low, high in (ends(one) for one in estimates)]
    assert 0.925 <= np.mean(covered) <= 0.98


def test_influences_agree_with_leaving_rows_out():
    (run,) = simulate(np.random.default_rng(2), 2000, [0.7], (0.6, 0.3, 0.1))
    labels, predicted = run["val_labels"], run["val_predicted"]

    def f1(start):
        return scoring.overall(scoring.confusion(labels[start:], predicted[start:], 3), "f1_macro")

    first = scoring.influence(labels, predicted, 3, "f1_macro")[:10]
    assert first == pytest.approx([f1(n) - f1(n + 1) for n in range(10)], rel=0.05, abs=2e-6)


def test_scoring_the_same_rows_again_adds_no_certainty():
    (run,) = simulate(np.random.default_rng(3), 300, [0.8])
    assert ends(estimate(run, run, run)) == pytest.approx(ends(estimate(run)))


def test_one_group_gives_no_interval():
    (run,) = simulate(np.random.default_rng(4), 100, [0.8])
    assert ends(estimate(run | {"val_groups": np.zeros(100, int)})) == (0, 1)


def test_rows_of_one_group_count_as_one():
    (run,) = simulate(np.random.default_rng(4), 100, [0.8])
    copied = {name: np.repeat(values, 10) for name, values in run.items()}
    grouped = copied | {"val_groups": copied["val_rows"], "val_rows": np.arange(1000)}
    assert ends(estimate(grouped)) == pytest.approx(ends(estimate(run)))


def test_intervals_cover_the_true_auc():
    rng, truth = np.random.default_rng(6), NormalDist().cdf(1 / np.sqrt(2))

    def draw():
        labels = (rng.random(300) < 0.2).astype(int)
        leaning = rng.normal(labels)
        run = {"val_labels": labels, "val_predicted": labels * 0, "val_rows": np.arange(300)}
        run["val_leanings"] = np.column_stack([-leaning, leaning])
        return ends(estimate(run, score="roc_auc"))

    assert (
        0.925
        <= np.mean([low <= truth <= high for low, high in (draw() for _ in range(500))])
        <= 0.98
    )


def test_resampling_takes_away_the_luck_of_the_best_of_many():
    rng, plain, corrected = np.random.default_rng(7), [], []
    for _ in range(40):
        runs = simulate(rng, 150, [0.7] * 30, own_luck=0.7)
        estimates = [estimate(run, score="accuracy") for run in runs]
        best = int(np.argmax([one.value for one in estimates]))
        plain.append(estimates[best].value)
        corrected.append(Resampler(estimates).expected(best, lambda scores: scores.argmax(axis=1)))
    assert np.mean(plain) > 0.76
    assert np.mean([one.value for one in corrected]) == pytest.approx(0.7, abs=0.015)
    assert np.mean([one.low <= 0.7 <= one.high for one in corrected]) >= 0.9


@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.95, 0.05), (0.1,) * 10])
def test_the_best_of_many_guessers_is_still_a_guesser(shares):
    rng = np.random.default_rng(8)

    def is_fooled():
        labels, *guesses = rng.choice(len(shares), (21, 100), p=shares)
        runs = [
            {"val_labels": labels, "val_predicted": g, "val_rows": np.arange(100)} for g in guesses
        ]
        return beats_guessing([*map(estimate, runs)], len(runs), folded=False)

    assert np.mean([is_fooled() for _ in range(150)]) <= 0.1


def test_a_few_groups_that_each_hold_every_class_can_show_skill():
    (run,) = simulate(np.random.default_rng(9), 700, [0.8])
    assert beats_guessing([estimate(run | {"val_groups": np.arange(700) // 100})], 20, folded=True)
