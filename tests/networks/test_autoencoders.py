"""What one autoencoder learns, and when it stops."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA

from dimsweep.estimator import Context, Diverged
from dimsweep.reducers.autoencoders.convolutional import ConvAutoencoder
from dimsweep.reducers.autoencoders.dense import Autoencoder
from dimsweep.reducers.autoencoders.network_reducer import dead_units
from dimsweep.reducers.autoencoders.stacked import StackedAutoencoder


@pytest.mark.parametrize(
    "reducer",
    [Autoencoder(k=16), StackedAutoencoder(k=16, epochs=30), ConvAutoencoder(k=16, epochs=30)],
)
def test_a_few_hundred_rows_beat_pca_without_dead_units(reducer, digits):
    reducer.fit(digits.X, context=digits.context())
    pca = PCA(16).fit(digits.X)
    assert digits.pixel_error(reducer, digits.test) < digits.pixel_error(pca, digits.test)
    assert reducer.findings(digits.X).metrics["dead_units"] == 0


@pytest.mark.parametrize("output", ["linear", "sigmoid"])
def test_a_table_is_reconstructed_in_its_own_units(output):
    X = 1e6 + 1e3 * load_wine().data / load_wine().data.std(axis=0)
    X[:, 0] = 7.0
    reducer = Autoencoder(k=8, activation="tanh", output=output, epochs=100).fit(X)
    errors = reducer.inverse_transform(reducer.transform(X)) - X
    assert np.mean(errors**2) < 0.15 * X.var(axis=0).mean()


def test_it_stops_early_and_keeps_the_best_weights(digits, monitor):
    reducer = Autoencoder(k=48, lr=0.03, schedule="constant", epochs=500, patience=3)
    reducer.fit(digits.X[:40], context=digits.context(report=monitor))
    losses = [epoch.validation_loss for epoch in monitor.epochs[0]]
    metrics = reducer.findings(digits.X).metrics
    assert metrics["best_epoch"] == np.argmin(losses) + 1 == len(losses) - 3 < 497
    assert digits.pixel_error(reducer, digits.validation) == pytest.approx(min(losses), rel=1e-4)


def test_without_validation_rows_it_runs_the_whole_schedule(digits, monitor):
    Autoencoder(epochs=8, patience=1).fit(digits.X, context=Context(report=monitor))
    assert [epoch.validation_loss for epoch in monitor.epochs[0]] == [None] * 8


def test_noise_and_decay_stay_out_of_the_validation_loss(digits, monitor):
    reducer = Autoencoder(epochs=5, noise=1.0, weight_decay=1.0)
    reducer.fit(digits.X, context=digits.context(report=monitor))
    best = min(epoch.validation_loss for epoch in monitor.epochs[0])
    assert digits.pixel_error(reducer, digits.validation) == pytest.approx(best, rel=1e-4)


def test_noise_teaches_it_to_denoise(digits):
    noisy = digits.test + np.random.default_rng(0).normal(size=digits.test.shape)

    def error(noise):
        reducer = Autoencoder(k=48, noise=noise, epochs=30, output="linear").fit(digits.X)
        return np.median((reducer.inverse_transform(reducer.transform(noisy)) - digits.test) ** 2)

    assert error(1.0) < 0.8 * error(0.0)


@pytest.mark.parametrize(("activation", "hidden"), [("linear", []), ("relu", []), ("elu", [24])])
def test_a_pca_start_reconstructs_like_pca_before_any_training(activation, hidden, digits):
    settings = {"activation": activation, "hidden": hidden, "output": "linear"}
    reducer = Autoencoder(k=8, init="pca", epochs=1, lr=1e-12, **settings).fit(digits.X)
    expected = digits.pixel_error(PCA(8).fit(digits.X), digits.X)
    assert digits.pixel_error(reducer, digits.X) == pytest.approx(expected, rel=0.1)


def test_layers_are_pretrained_in_turn_and_that_helps(digits, monitor):
    reducer = StackedAutoencoder(k=8, hidden=[32, 16], epochs=1, pretrain_epochs=10, lr=0.01)
    reducer.fit(digits.X, context=digits.context(report=monitor))
    phases = [epoch.phase for epoch in monitor.epochs[0]]
    assert phases == ["layer1"] * 10 + ["layer2"] * 10 + ["layer3"] * 10 + [""]
    cold = replace(reducer, pretrain_epochs=0).fit(digits.X, context=digits.context())
    assert digits.pixel_error(reducer, digits.test) < 0.8 * digits.pixel_error(cold, digits.test)


@pytest.mark.parametrize("activation", ["relu", "tanh"])
def test_layers_whose_gradient_needs_their_output_can_be_pretrained(activation, digits, monitor):
    reducer = StackedAutoencoder(k=4, hidden=[16], activation=activation, pretrain_epochs=3)
    reducer.set_params(epochs=1).fit(digits.X, context=digits.context(report=monitor))
    losses = [epoch.train_loss for epoch in monitor.epochs[0] if epoch.phase == "layer2"]
    assert losses[-1] < losses[0]


@pytest.mark.parametrize("hidden", [[], [12]])
def test_a_linear_encoder_gives_its_loadings(hidden, digits):
    reducer = Autoencoder(k=3, activation="linear", hidden=hidden, solver="adam", epochs=1)
    step = reducer.fit(3 * digits.X).step_
    expected = step.encode(np.eye(64)) - step.encode(np.zeros((1, 64)))
    np.testing.assert_allclose(step.loadings(), expected.T, atol=1e-9)
    assert reducer.set_params(activation="elu").fit(digits.X).step_.loadings() is None


@pytest.mark.parametrize("shape", [(5, 7), (3, 6, 3), (1, 9)])
def test_convolutions_take_any_image_shape(shape):
    X = np.random.default_rng(0).random((30, np.prod(shape)), dtype=np.float32)
    reducer = ConvAutoencoder(k=3, hidden=[4, 5, 6], epochs=1)
    codes = reducer.fit(X, context=Context(image_shape=shape)).transform(X)
    assert (codes.shape, codes.dtype) == ((30, 3), np.float32)
    assert reducer.inverse_transform(codes).shape == X.shape


@pytest.mark.parametrize("kind", [Autoencoder, StackedAutoencoder, ConvAutoencoder])
def test_a_saturated_network_counts_as_diverged(kind, digits):
    with pytest.raises(Diverged, match="diverged"):
        kind(k=8, hidden=[8], lr=1e3, epochs=3).fit(digits.X, context=digits.context())


def test_dead_units_are_counted(digits):
    network = Autoencoder(k=8, epochs=1).fit(digits.X).step_
    network.encoder[0].bias[:3] = -1e3
    assert dead_units(network, digits.X) == 3


def test_the_seed_decides_the_result(digits):
    first, again, other = (
        Autoencoder(epochs=2, noise=0.2, random_state=seed).fit_transform(digits.X)
        for seed in (0, 0, 1)
    )
    np.testing.assert_array_equal(first, again)
    assert not np.allclose(first, other, atol=0.01)
