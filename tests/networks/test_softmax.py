import pickle

import numpy as np
import pytest

from dimsweep.classifiers.softmax import Softmax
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


def test_the_kept_weights_have_the_best_validation_loss(digits, monitor):
    softmax = Softmax(lr=0.1, label_smoothing=0, epochs=100, patience=2)
    softmax.fit(digits.X, digits.y, digits.context(report=monitor))
    chances = softmax.predict_proba(digits.validation)[np.arange(120), digits.validation_labels]
    losses = [epoch.validation_loss for epoch in monitor.epochs[0]]
    assert len(losses) < 100
    assert -np.log(chances).mean() == pytest.approx(min(losses), rel=1e-4)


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
