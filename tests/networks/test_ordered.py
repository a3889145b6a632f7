"""One training of the ordered autoencoder serves every k."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.decomposition import PCA

from dimsweep.classifiers.softmax import Softmax
from dimsweep.estimator import Pruned, Shape
from dimsweep.networks.descent import Descent
from dimsweep.reducers.autoencoders.ordered import OrderedAutoencoder

IMAGES = Shape(54_000, 784, (28, 28))


def small(**settings):
    return OrderedAutoencoder(**{"width": 16, "hidden": [24], "epochs": 3} | settings)


@pytest.fixture
def trained(monkeypatch):
    """How many networks each fit held."""
    counts = []
    monkeypatch.setattr(Descent, "on_fit_start", lambda self: counts.append(len(self.learners)))
    return counts


def test_each_cut_reconstructs_better_than_a_shorter_one_and_short_ones_beat_pca(digits):
    reducers = [OrderedAutoencoder(k=k, width=16, epochs=60) for k in (1, 2, 4, 8, 16)]
    OrderedAutoencoder.fit_together(reducers, digits.X, digits.context())
    errors = [digits.pixel_error(reducer, digits.test) for reducer in reducers]
    assert errors == sorted(errors, reverse=True)
    for reducer, error in list(zip(reducers, errors, strict=True))[:4]:
        assert error < digits.pixel_error(PCA(reducer.k).fit(digits.X), digits.test)


def test_a_code_is_the_same_whatever_else_is_fitted(digits, trained):
    reducers = [small(k=2), small(k=8), small(k=8, random_state=1), small(k=2, width=12)]
    assert not any(OrderedAutoencoder.fit_together(reducers, digits.X, digits.context()))
    assert sum(trained) == 3
    codes = [reducer.transform(digits.test) for reducer in reducers]
    np.testing.assert_allclose(codes[0], codes[1][:, :2])
    assert not np.allclose(codes[1], codes[2], atol=0.01)
    for reducer, together in zip(reducers, codes, strict=True):
        alone = clone(reducer).fit(digits.X, context=digits.context())
        np.testing.assert_allclose(alone.transform(digits.test), together, atol=1e-3)


def test_a_short_code_decodes_as_if_the_rest_were_zero(digits):
    step = small().fit(digits.X).step_
    codes = step.encode(digits.test)
    expected = step.decode(codes * (np.arange(16) < 5))
    np.testing.assert_allclose(step.first(5).decode(step.first(5).encode(digits.test)), expected)
    np.testing.assert_allclose(step.decode(codes[:, :5]), expected)


def test_an_earlier_fit_of_the_nest_is_cut_again_and_tells_its_epochs(digits, monitor, trained):
    earlier = small(k=2).fit(digits.X, context=digits.context(report=monitor))
    told = monitor.epochs.pop(0)
    wider = small(k=9).fit(digits.X, context=digits.context(earlier=earlier, report=monitor))
    assert (trained, monitor.epochs[0]) == ([1], told)
    np.testing.assert_allclose(wider.transform(digits.X)[:, :2], earlier.transform(digits.X))
    assert wider.transform(digits.X).shape[1] == 9
    small(k=9, lr=0.01).fit(digits.X, context=digits.context(earlier=earlier))
    assert trained == [1, 1]


@pytest.mark.parametrize(
    ("stop_at", "epochs", "outcome"), [({0: 1}, 3, type(None)), ({0: 1, 1: 2}, 2, Pruned)]
)
def test_it_stops_only_once_all_ask(stop_at, epochs, outcome, digits, monitor):
    monitor.stop_at = stop_at
    context = digits.context(report=monitor)
    errors = OrderedAutoencoder.fit_together([small(k=2), small(k=4)], digits.X, context)
    assert [type(error) for error in errors] == [outcome] * 2
    assert monitor.epochs[0] == monitor.epochs[1]
    assert len(monitor.epochs[0]) == epochs


@pytest.mark.parametrize(
    ("settings", "shape", "k", "width"),
    [
        ({}, IMAGES, 32, 64),
        ({"k": 64}, IMAGES, 64, 64),
        ({"k": 65}, IMAGES, 65, 128),
        ({"k": 600}, IMAGES, 600, 784),
        ({"width": 10}, IMAGES, 10, 10),
        ({}, Shape(100, 11), 11, 11),
    ],
)
def test_automatic_sizes(settings, shape, k, width):
    settled = OrderedAutoencoder(**settings).settle(shape)
    assert (settled["k"], settled["width"]) == (k, width)
    assert OrderedAutoencoder(**settled).settle(shape) == settled


def test_the_trained_width_tells_nests_apart():
    plain = [OrderedAutoencoder(k=k) for k in (2, 64, 65, 128)]
    for reducers in (plain, [clone(each).set_params(**each.settle(IMAGES)) for each in plain]):
        nests = [reducer.nest() for reducer in reducers]
        assert nests[0] == nests[1] != nests[2] == nests[3]


def test_it_suits_only_data_with_enough_rows():
    reducer = OrderedAutoencoder()
    assert reducer.suits(IMAGES) is None
    assert "900" in reducer.suits(Shape(900, 10))
    assert reducer.suits(Shape(20_000, 10_000))
    assert reducer.suits(Shape(1_000_000, 100_000, sparse=True))
    assert [reducer.useful_k(shape) for shape in (IMAGES, Shape(900, 10))] == [64, 10]


def test_a_cut_code_can_be_tuned_on_labels(digits):
    context = digits.context(encoder=small(k=10).fit(digits.X).step_)
    softmax = Softmax(epochs=30).fit(digits.X, digits.y, context)
    assert softmax.encoder_.encode(digits.test).shape[1] == 10
    assert softmax.score(digits.test, digits.test_labels) > 0.75


def test_a_sweep_over_k_trains_once_on_each_fold(project, trained):
    project.sweep(
        "reducer=ordered_autoencoder", "reducer.k=2,4,8", "reducer.epochs=2", "data.folds=2"
    )
    assert trained == [3]  # the two folds and the final fit, which share their steps
