import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn import decomposition
from sklearn.base import clone

from dimsweep.errors import InputError
from dimsweep.inference.blocks import in_blocks
from dimsweep.inference.linear import LinearSoftmax, Scaling
from dimsweep.reducers.linear import pca, spectrum
from dimsweep.reducers.linear.lda import LDA
from dimsweep.reducers.linear.pca import PCA
from dimsweep.reducers.linear.pls import PLS
from dimsweep.reducers.linear.select import Select
from dimsweep.reducers.linear.truncate import Truncate

REDUCERS = [
    PCA(8),
    LDA(),
    PLS(8),
    Select(8, rank="forward"),
    Select(8, rank="f_score"),
    Truncate(8),
]


def documents(rows, words, length=12):
    """Words as common as Zipf's law says, some of which depend on the class."""
    rng = np.random.default_rng(0)
    y = np.arange(rows) % 3
    drawn = (words ** rng.random((rows, length))).astype(int) - 1
    drawn[:, :4] = (drawn[:, :4] + 7 * y[:, None]) % words
    places = np.arange(rows).repeat(length), drawn.ravel()
    return sparse.csr_array((rng.random(rows * length), places), shape=(rows, words)), y


def exact(X, k):
    return decomposition.PCA(k, svd_solver="full").fit(X.toarray())


@pytest.mark.parametrize("shape", [(200, 30), (60, 300), (700, 500), (500, 700)])
@pytest.mark.parametrize("reducer", REDUCERS, ids=repr)
def test_equals_the_dense_answer(reducer, shape):
    X, y = documents(*shape)
    ours, expected = (clone(reducer).fit(rows, y) for rows in (X, X.toarray()))
    np.testing.assert_allclose(ours.transform(X), expected.transform(X.toarray()), atol=1e-7)
    assert ours.findings(X).metrics == pytest.approx(expected.findings(X).metrics)


@pytest.mark.parametrize("reducer", REDUCERS, ids=repr)
def test_never_forms_the_dense_matrix(reducer):
    X, y = documents(2500, 20_000)
    tracemalloc.start()
    clone(reducer).fit_transform(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2500 * 20_000 * 8 / 8


@pytest.mark.parametrize("shape", [(900, 700), (700, 900)])
def test_a_fixed_amount_of_float32_work_is_close(shape, monkeypatch):
    monkeypatch.setattr(spectrum, "EXACT_SIDE", 0)
    X, _ = documents(*shape)
    ours, expected = PCA(32).fit(X), exact(X, 32)
    np.testing.assert_allclose(ours.components_, expected.components_, atol=1e-3)
    np.testing.assert_allclose(ours.spectrum_.variances, expected.explained_variance_, rtol=1e-5)


def test_a_huge_column_does_not_drown_the_others(monkeypatch):
    monkeypatch.setattr(spectrum, "EXACT_SIDE", 0)
    X, _ = documents(600, 900)
    X = sparse.hstack([X, 3e3 + np.random.default_rng(0).normal(size=(600, 1))], format="csr")
    np.testing.assert_allclose(PCA(8).fit(X).components_, exact(X, 8).components_, atol=1e-3)


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("shape", [(900, 700), (700, 900), (40, 90)])
def test_axes_past_the_rank_are_orthonormal_and_empty(shape, large, monkeypatch):
    if large:
        monkeypatch.setattr(spectrum, "EXACT_SIDE", 0)
    X = documents(5, shape[1])[0][np.arange(shape[0]) % 5]
    fitted = PCA(12).fit(X)
    np.testing.assert_allclose(fitted.components_ @ fitted.components_.T, np.eye(12), atol=1e-5)
    assert np.abs(fitted.transform(X)[:, 4:]).max() < 1e-4


def test_no_copy_of_a_much_repeated_eigenvalue_is_missed():
    scales = np.concatenate([np.full(40, 3.0), 1 / np.arange(1, 861)])
    X = sparse.vstack([sparse.diags_array(scales), sparse.diags_array(-scales)], format="csr")
    found = PCA(50).fit(X).spectrum_.variances[:50]
    np.testing.assert_allclose(found, X.toarray().var(axis=0, ddof=1)[:50])


def test_a_share_of_the_variance_of_large_data_is_reached_or_refused(monkeypatch):
    for name, value in {"EXACT_SIDE": 0, "SPARSE_K": 10, "MOST_SPARSE_AXES": 30}.items():
        monkeypatch.setattr(pca, name, value)
    X, _ = documents(700, 900)
    assert PCA().fit(X).k_ == 10
    assert PCA(variance=0.45).fit(X).k_ == exact(X, 0.45).n_components_ > 10
    with pytest.raises(InputError, match="30 components explain"):
        PCA(variance=0.99).fit(X)


def test_scaling_and_softmax_read_sparse_rows():
    X, _ = documents(3000, 400)
    rng = np.random.default_rng(0)
    scale, softmax = 1 + rng.random(400), LinearSoftmax(rng.normal(size=(3, 400)), np.ones(3))
    for offset, stays_sparse in ((np.zeros(400), True), (rng.random(400), False)):
        scaled = in_blocks(Scaling(offset, scale).encode, X, 400)
        assert sparse.issparse(scaled) == stays_sparse
        expected = (X.toarray() - offset) / scale @ softmax.weights.T + 1
        np.testing.assert_allclose(softmax.logits(scaled), expected, atol=1e-12)
