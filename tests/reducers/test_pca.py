import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import decomposition

from dimsweep.estimator import Context
from dimsweep.reducers.linear import spectrum
from dimsweep.reducers.linear.pca import PCA


def sample(rows, features, seed=0):
    rng = np.random.default_rng(seed)
    rank = min(rows, features)
    return (
        rng.normal(size=(rows, rank)) / np.arange(1, rank + 1) @ rng.normal(size=(rank, features))
    )


def assert_equal_to_full_svd(X, k, atol=1e-8):
    ours = PCA(k).fit(X)
    exact = X.astype(float)
    reference = decomposition.PCA(k, svd_solver="full").fit(exact)
    np.testing.assert_allclose(ours.components_, reference.components_, atol=atol)
    codes = (exact - reference.mean_) @ reference.components_.T
    np.testing.assert_allclose(ours.transform(X), codes, atol=100 * atol * codes.std())
    explained = ours.findings(X).metrics["explained_variance"]
    assert explained == pytest.approx(reference.explained_variance_ratio_.sum(), abs=atol)


@settings(max_examples=20, derandomize=True, deadline=None, database=None)
@given(st.integers(8, 700), st.integers(6, 700), st.integers(1, 5), st.integers(0, 99))
def test_equals_scikit_learns_full_svd(rows, features, k, seed):
    assert_equal_to_full_svd(sample(rows, features, seed), k)


@pytest.mark.parametrize("shape", [(50, 10), (4000, 100), (100, 4000)])
def test_constant_columns_and_a_large_mean(shape):
    X = sample(*shape) * 1e-2 + 1e6
    X[:, ::3] = 7.1
    assert_equal_to_full_svd(X, 5, atol=1e-6)


def test_float32_with_a_large_mean():
    assert_equal_to_full_svd((sample(4000, 100) + 1e4).astype(np.float32), 5, atol=1e-5)


def test_wide_data_never_forms_the_covariance():
    X = sample(60, 20_000)
    tracemalloc.start()
    pca = PCA(60).fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6 * X.nbytes
    np.testing.assert_allclose(pca.components_ @ pca.components_.T, np.eye(60), atol=1e-8)


@pytest.fixture(params=["formed", "unformed"])
def iterated(request, monkeypatch):
    """Sends small data down the routes that large data takes."""
    monkeypatch.setattr(spectrum, "SVD_WORK", 0)
    monkeypatch.setattr(spectrum, "THREADED_SIZE", 0)
    if request.param == "unformed":
        monkeypatch.setattr(spectrum, "UNFORMED_SIDE", 8)


@pytest.mark.parametrize(("dtype", "atol"), [(np.float64, 1e-9), (np.float32, 1e-4)])
@pytest.mark.parametrize("shape", [(1500, 900), (900, 1500)])
def test_the_leading_axes_of_large_data_equal_the_full_svds(shape, dtype, atol, iterated):
    X = (sample(*shape) + 3).astype(dtype)
    assert len(PCA(12).fit(X).spectrum_.axes) == 12
    assert_equal_to_full_svd(X, 12, atol)


@pytest.mark.parametrize("rank", [4, 400])
def test_a_spectrum_that_iteration_cannot_settle_is_found_whole(rank, iterated):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(900, rank)) @ np.linalg.qr(rng.normal(size=(400, rank))).Q.T
    assert len(PCA(4).fit(X).spectrum_.axes) == 400
    assert_equal_to_full_svd(X, 4)


def test_no_copy_of_a_repeated_eigenvalue_is_missed(iterated):
    scales = np.concatenate([np.full(9, 3.0), 1 / np.arange(1, 792)])
    X = np.vstack([np.diag(scales), -np.diag(scales)])
    found = PCA(10).fit(X).spectrum_
    assert found.rest
    np.testing.assert_allclose(found.variances, X.var(axis=0, ddof=1)[:10])


def test_an_earlier_fit_with_too_few_axes_is_not_reused(iterated):
    X = sample(1500, 900)
    context = Context(earlier=PCA(10).fit(X))
    assert PCA(20).fit(X, context=context).components_.shape == (20, 900)
    by_variance = PCA(variance=0.99).fit(X, context=context)
    assert by_variance.k_ == decomposition.PCA(0.99).fit(X).n_components_


def test_chooses_k_by_variance_as_scikit_learn_does():
    X = sample(300, 40)
    assert PCA(variance=0.95).fit(X).k_ == decomposition.PCA(0.95).fit(X).n_components_


def test_the_elbow_is_the_largest_second_difference():
    X = np.diag(np.sqrt([22, 14.4, 5.5, 5.1, 4.1]))
    assert PCA(elbow=True).fit(np.vstack([X, -X])).k_ == 3


def test_one_decomposition_serves_every_k():
    X, reducers = sample(50, 10), [PCA(2), PCA(7)]
    PCA.fit_together(reducers, X, Context())
    later = PCA(4).fit(X, context=Context(earlier=reducers[0]))
    assert reducers[0].spectrum_ is reducers[1].spectrum_ is later.spectrum_


def test_a_mix_of_rules_gives_each_its_own_answer():
    X, reducers = sample(200, 900), [PCA(3), PCA(500), PCA(variance=0.99), PCA(elbow=True), PCA(40)]
    errors = PCA.fit_together(reducers, X, Context(earlier=PCA(2).fit(X)))
    assert [error is None for error in errors] == [True, False, True, True, True]
    for reducer in (reducers[0], *reducers[2:]):
        alone = PCA(**reducer.get_params()).fit(X)
        np.testing.assert_allclose(reducer.components_, alone.components_, atol=1e-9)
