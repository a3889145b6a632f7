import pickle

import numpy as np
import pytest

from dimsweep.classifiers.softmax import Softmax, rows_to_stop_on
from dimsweep.errors import InputError
from dimsweep.estimator import Diverged, Pruned
from dimsweep.inference.linear import Identity
from dimsweep.reducers.autoencoders.convolutional import ConvAutoencoder
from dimsweep.reducers.autoencoders.dense import Autoencoder


@pytest.mark.parametrize(
    "reducer",
    [
        Autoencoder(k=16, epochs=10),
        Autoencoder(k=16, activation="linear"),
        ConvAutoencoder(k=16, hidden=[8], epochs=10),
    ],
)
def test_it_tunes_a_copy_of_the_encoder(reducer, digits, monitor):
    encoder = reducer.fit(digits.X, context=digits.context()).step_
    before = pickle.dumps(encoder)
    context = digits.context(encoder=encoder, report=monitor)
    softmax = Softmax(epochs=30).fit(digits.X, digits.y, context)
    assert pickle.dumps(encoder) == before
    assert softmax.score(digits.test, digits.test_labels) > 0.8
    tuned, frozen = softmax.encoder_.encode(digits.test), encoder.encode(digits.test)
    assert np.corrcoef(tuned.ravel(), frozen.ravel())[0, 1] < 0.99
    assert {epoch.phase for epoch in monitor.epochs[0]} == {"tuning"}


@pytest.mark.parametrize("patience", [None, 2])
def test_the_rows_that_score_it_do_not_shape_it(patience, digits):
    given, withheld = (
        Softmax(lr=0.1, epochs=8, patience=patience)
        .fit(digits.X, digits.y, digits.context(validation=validation))
        .predict_proba(digits.test)
        for validation in (digits.validation, None)
    )
    np.testing.assert_array_equal(given, withheld)


def test_with_patience_it_keeps_the_best_weights_for_rows_set_aside(digits, monitor):
    softmax = Softmax(lr=0.3, label_smoothing=0, epochs=100, patience=2)
    softmax.fit(digits.X, digits.y, digits.context(report=monitor))
    aside = rows_to_stop_on(digits.y, None, np.random.default_rng(0))
    chances = softmax.predict_proba(digits.X[aside])[np.arange(aside.sum()), digits.y[aside]]
    losses = [epoch.validation_loss for epoch in monitor.epochs[0]]
    assert len(losses) < 100
    assert -np.log(chances).mean() == pytest.approx(min(losses), rel=1e-3)


def test_rows_are_set_aside_by_class_and_in_whole_groups():
    groups = np.random.default_rng(0).permutation(np.repeat(np.arange(53), 4))
    labels = np.digitize(groups, [30, 50])  # 30, 20 and 3 groups
    aside = rows_to_stop_on(labels, groups, np.random.default_rng(0))
    assert np.bincount(labels[aside], minlength=3).tolist() == [12, 8, 0]
    assert not set(groups[aside]) & set(groups[~aside])


def test_balanced_weights_find_a_rare_class():
    random = np.random.default_rng(0)
    y = np.array(["common"] * 380 + ["rare"] * 20)
    X = random.normal(size=(400, 2)) + (y == "rare")[:, None]
    plain, balanced = (
        Softmax(epochs=20, lr=0.03, class_weight=weight).fit(X, y).score(X[380:], y[380:])
        for weight in (None, "balanced")
    )
    assert plain < 0.3 < 0.6 < balanced


def test_what_stops_the_tuning_is_raised(digits, monitor):
    monitor.stop_at[0] = 1
    with pytest.raises(Pruned):
        Softmax().fit(digits.X, digits.y, digits.context(report=monitor))
    with pytest.raises(Diverged):
        Softmax(lr=1e30, epochs=2).fit(digits.X, digits.y)
    with pytest.raises(InputError, match="tunes a network"):
        Softmax().fit(digits.X, digits.y, digits.context(encoder=Identity()))
