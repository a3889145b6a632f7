"""The linear autoencoder against scikit-learn's PCA, and controls that must fail the check."""

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.decomposition import PCA

from dimsweep.estimator import Pruned
from dimsweep.reducers.autoencoders.dense import Autoencoder
from dimsweep.reducers.autoencoders.equivalence import compare_with_pca, largest_angle
from dimsweep.reducers.linear.moments import Moments
from dimsweep.reducers.linear.spectrum import decompose


def with_variances(variances, rows=200):
    """Rows whose sample covariance has exactly these eigenvalues, along random axes."""
    random = np.random.default_rng(0)
    scores = random.normal(size=(rows, len(variances)))
    scores = np.linalg.qr(scores - scores.mean(axis=0)).Q * np.sqrt(
        np.multiply(variances, rows - 1)
    )
    return scores @ np.linalg.qr(random.normal(size=(len(variances),) * 2)).Q


def check(X, k, **settings):
    return Autoencoder(k=k, activation="linear", **settings).fit(X).findings(X)


@pytest.mark.parametrize("k", [1, 10, 40])
def test_its_code_is_pcas(k, digits):
    reducer = Autoencoder(k=k, activation="linear").fit(digits.X)
    pca = PCA(k, svd_solver="full").fit(digits.X)
    np.testing.assert_allclose(
        reducer.transform(digits.test), pca.transform(digits.test), atol=1e-4
    )
    found = reducer.findings(digits.X)
    assert (found.verdict, found.metrics["equivalence/passed"]) == ("passed", 1)
    assert found.metrics["equivalence/min_cosine"] > 1 - 1e-9
    np.testing.assert_allclose(found.twin.components, pca.components_, atol=1e-8)
    np.testing.assert_allclose(found.arrays["equivalence_axes"], pca.components_[:8], atol=1e-5)
    angles = found.arrays["equivalence_angles"]
    assert angles[0] > 10 and angles[-1] < 0.01


@pytest.mark.parametrize(
    ("X", "k"),
    [
        pytest.param(np.random.default_rng(0).normal(size=(40, 900)), 12, id="wide"),
        pytest.param(np.random.default_rng(0).normal(size=(40, 900)), 40, id="wide, every row"),
        pytest.param(with_variances([5, 3, 1, 0, 0, 0]), 4, id="beyond the rank"),
        pytest.param(with_variances([5, 3, 1, 0, 0, 0]).astype(np.float32), 5, id="float32"),
        pytest.param(with_variances([5, 3, 1]), 3, id="every feature"),
        pytest.param(with_variances([5, 2, 2, 2, 1]), 2, id="tie at the cut"),
        pytest.param(with_variances([5, 5, 5, 2, 1]), 4, id="tie within"),
        pytest.param(with_variances([1] * 6), 3, id="all tied"),
        pytest.param(with_variances([5, 2, 1.9998, 1]), 2, id="narrow gap"),
        pytest.param(load_breast_cancer().data + 1e6, 20, id="badly scaled"),
        pytest.param(np.ones((10, 4)), 2, id="constant"),
    ],
)
def test_it_passes_on_awkward_data(X, k):
    found = check(X, k)
    assert found.verdict == "passed", found.message
    assert found.metrics["equivalence/min_cosine"] > 0.9999
    assert found.metrics["epochs"] < 5000


@pytest.mark.parametrize("tie", [1, 6])
def test_large_data_is_judged_by_its_leading_axes_and_all_that_tie(tie, monkeypatch):
    monkeypatch.setattr("dimsweep.reducers.linear.spectrum.THREADED_SIZE", 0)
    X = with_variances([*range(20, 11, -1), *[9] * tie, *(1 / np.arange(2, 400))], rows=600)
    found = check(X, 10)
    assert found.verdict == "passed", found.message
    assert found.metrics["equivalence/eigengap"] == pytest.approx(1 - 0.5 / 9 if tie == 1 else 0)
    assert check(X, 10, epochs=1).verdict == "failed"


def test_a_tie_does_not_excuse_a_wrong_subspace():
    spectrum = decompose(Moments(with_variances([5, 2, 2, 1])))
    assert largest_angle(spectrum.axes[[0, 2]], spectrum) < 1e-6
    assert largest_angle(spectrum.axes[[1, 2]], spectrum) == pytest.approx(90)
    assert largest_angle(spectrum.axes[[0, 3]], spectrum) == pytest.approx(90)


def test_a_gap_too_narrow_to_settle_is_inconclusive():
    found = check(with_variances([5, 2, 2 - 4e-8, 1, 1, 1, 1]), 2, epochs=200)
    assert (found.verdict, found.warning) == ("inconclusive", "inconclusive")
    assert found.metrics["equivalence/eigengap"] == pytest.approx(2e-8, rel=1e-3)


@pytest.mark.parametrize("epochs", [1, 10])
def test_an_under_trained_network_fails(epochs, digits):
    found = check(digits.X, 16, epochs=epochs)
    assert (found.verdict, found.metrics["equivalence/passed"]) == ("failed", 0)
    assert found.metrics["epochs"] == epochs


def test_a_relu_network_fails(digits):
    network = Autoencoder(k=8, output="linear", epochs=30).fit(digits.X).step_
    spectrum = decompose(Moments(digits.X))
    found = compare_with_pca({30: network}, 30, digits.X, spectrum, judge=True)
    assert found.verdict == "failed"
    assert found.metrics["equivalence/max_angle_deg"] > 1


@pytest.mark.parametrize("settings", [{"solver": "adam"}, {"noise": 0.1}, {"hidden": [20]}])
def test_other_linear_networks_get_an_angle_but_no_verdict(settings, digits):
    found = check(digits.X, 1, epochs=20, **settings)
    assert found.verdict is None and "equivalence/passed" not in found.metrics
    cosine = abs(found.arrays["equivalence_axes"][0] @ PCA(1).fit(digits.X).components_[0])
    expected = np.degrees(np.arccos(cosine))
    assert found.metrics["equivalence/max_angle_deg"] == pytest.approx(expected, rel=1e-4)


def test_the_exact_solver_reports_the_real_loss_and_can_be_pruned(digits, monitor):
    reducer = Autoencoder(k=8, activation="linear")
    reducer.fit(digits.X, context=digits.context(report=monitor))
    errors = reducer.inverse_transform(reducer.transform(digits.validation)) - digits.validation
    expected = np.mean(errors**2) / digits.X.var(axis=0).mean()
    assert monitor.epochs[0][-1].validation_loss == pytest.approx(expected)
    assert len(monitor.epochs[0]) < 30
    monitor.stop_at[0] = 3
    with pytest.raises(Pruned):
        reducer.fit(digits.X, context=digits.context(report=monitor))
    assert monitor.epochs[0][-1].number == 3
