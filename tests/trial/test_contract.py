"""What holds for every shipped reducer and classifier, and for a user's own."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pytest
from sklearn.datasets import load_digits

from dimsweep.config.composer import Composer
from dimsweep.config.plan import make_branches
from dimsweep.estimator import Reducer, Shape
from dimsweep.inference.linear import Projection
from dimsweep.sweep.estimators import build, candidates_of
from dimsweep.traits import Traits
from dimsweep.trial.course import Trial
from dimsweep.trial.result import Result
from fitting import outcomes_of, partition_of
from harness import ROOT

X, Y = (part[:300] for part in load_digits(return_X_y=True))
REDUCERS = sorted(path.stem for path in (ROOT / "conf/reducer").glob("*.yaml"))
CLASSIFIERS = sorted(path.stem for path in (ROOT / "conf/classifier").glob("*.yaml"))
FOREIGN = {"_target_": "sklearn.random_projection.GaussianRandomProjection", "k": 1}


@dataclass(eq=False)
class RandomAxes(Reducer):
    """A user's nested reducer, whose code depends on its seed."""

    k: int = 2
    random_state: int = 0

    traits = Traits(nested=True, decodes=True)
    fits = 0

    def _fit(self, X, context):
        RandomAxes.fits += 1
        axes = np.linalg.qr(np.random.default_rng(self.random_state).normal(size=(64, 64))).Q
        return Projection(X.mean(axis=0), axes[: self.k])


@cache
def config_of(reducer, classifier):
    options = [f"reducer={reducer if reducer in REDUCERS else 'pca'}", f"classifier={classifier}"]
    (branch,), _ = make_branches(["data=digits", *options], multirun=False, composer=Composer())
    return branch.resolve({})


def trial_of(partition, reducer, k=4, seed=0, classifier="logistic", **settings):
    config = config_of(reducer, classifier) | settings
    groups = {group: dict(config[group]) for group in ("reducer", "classifier")}
    if reducer == "foreign":
        groups["reducer"] = dict(FOREIGN)
    if groups["reducer"].get("width") == groups["reducer"].get("k", 0):
        groups["reducer"].pop("width", None)
    if "k" in groups["reducer"]:
        groups["reducer"]["k"] = k
    for group in groups.values():
        if "epochs" in group and reducer != "linear_autoencoder":
            group["epochs"] = 2
    shape = Shape(len(partition.smallest.train), 64, (8, 8), 10)
    built = [
        build(name, group, seed, shape, list(range(10))).estimator for name, group in groups.items()
    ]
    if reducer == "subclass":
        built[0] = RandomAxes(k, seed)
    key = repr((reducer, k, seed, classifier, settings))
    return Trial(key, partition, candidates_of(config, *built, shape, "cpu"))


@pytest.mark.parametrize("reducer", [*REDUCERS, "subclass", "foreign"])
def test_a_reducer_gives_the_same_alone_and_in_a_group(reducer):
    partition = partition_of(X, Y, folds=2, image_shape=[8, 8])
    trials = [trial_of(partition, reducer, k, seed) for k in (2, 5) for seed in (0, 1)]
    trials.append(trial_of(partition, reducer, 3, scaling="center"))
    together = outcomes_of(trials)
    for trial in trials:
        alone, shared = outcomes_of([trial])[trial.key], together[trial.key]
        assert isinstance(alone, Result), alone.traceback
        codes = alone.model.transform(X)
        np.testing.assert_allclose(
            shared.model.transform(X), codes, atol=1e-3 * np.abs(codes).max()
        )
        for side in ("val", "test"):
            error = alone.metrics.get(f"{side}/reconstruction_mse")
            assert (error is not None) == trial.candidates[0].reducer.traits.decodes
            found = shared.metrics.get(f"{side}/reconstruction_mse")
            assert found == (error and pytest.approx(error, rel=1e-3))
        if error is not None:
            rows = X[partition.final.test]
            assert error == pytest.approx(
                np.mean((alone.model.reconstruct(rows) - rows) ** 2), rel=1e-4, abs=1e-9
            )


def test_a_users_nested_reducer_is_fitted_once_for_each_seed():
    partition, RandomAxes.fits = partition_of(X, Y), 0
    trials = [trial_of(partition, "subclass", k, seed) for k in (2, 3, 9) for seed in (0, 1)]
    codes = [
        result.model.transform(X)[:, :2].round(4).tobytes()
        for result in outcomes_of(trials).values()
    ]
    assert RandomAxes.fits == len(set(codes)) == 2


PAIRINGS = [(reducer, "logistic") for reducer in [*REDUCERS, "foreign"]]
PAIRINGS += [("autoencoder", classifier) for classifier in CLASSIFIERS if classifier != "logistic"]


def spoiled(partition, rows):
    features, labels = partition.source.features.astype(float), partition.source.labels.copy()
    features[rows], labels[rows] = features[rows] * 50 + 7, (labels[rows] + 3) % 10
    return replace(partition, source=replace(partition.source, features=features, labels=labels))


@pytest.mark.parametrize(("reducer", "classifier"), PAIRINGS)
def test_test_rows_shape_nothing(reducer, classifier):
    partition = partition_of(X, Y, folds=2, image_shape=[8, 8])
    options = {"classifier": classifier, "scaling": "auto", "code_scaling": "standard"}
    first, second = (
        next(iter(outcomes_of([trial_of(each, reducer, **options)]).values()))
        for each in (partition, spoiled(partition, partition.final.test))
    )
    assert first.chosen == second.chosen
    np.testing.assert_array_equal(first.details["val_predicted"], second.details["val_predicted"])
    np.testing.assert_array_equal(first.model.transform(X), second.model.transform(X))
    np.testing.assert_array_equal(first.model.predict(X), second.model.predict(X))
    assert first.metrics["test/accuracy"] != second.metrics["test/accuracy"]


@pytest.mark.parametrize(("reducer", "classifier"), PAIRINGS)
def test_a_folds_own_labels_do_not_shape_its_predictions(reducer, classifier):
    partition = partition_of(X, Y, folds=2, image_shape=[8, 8])
    held_out, labels = partition.folds[0].validation, partition.source.labels.copy()
    labels[held_out] = np.roll(labels[held_out], 1)
    other = replace(partition, source=replace(partition.source, labels=labels))
    trials = [trial_of(each, reducer, classifier=classifier) for each in (partition, other)]
    # Choosing among candidates is what those labels are for, so each gets only one.
    first, second = (
        outcomes_of([replace(trial, candidates=trial.candidates[-1:])])[trial.key]
        for trial in trials
    )
    own = slice(len(held_out))
    np.testing.assert_array_equal(
        first.details["val_predicted"][own], second.details["val_predicted"][own]
    )
