from types import SimpleNamespace

import numpy as np
import pytest
from scipy import sparse
from scipy.linalg import eigh, subspace_angles
from sklearn.covariance import ledoit_wolf_shrinkage, shrunk_covariance
from sklearn.cross_decomposition import PLSRegression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import f_classif
from sklearn.linear_model import LogisticRegression, RidgeCV

from dimsweep.errors import InputError
from dimsweep.estimator import Context, Shape
from dimsweep.reducers.linear import lda, shrinking
from dimsweep.reducers.linear.lda import LDA
from dimsweep.reducers.linear.pls import PLS
from dimsweep.reducers.linear.select import Select
from dimsweep.reducers.linear.truncate import Truncate

SHAPES = [(300, 20), (40, 150)]


def labelled(rows, features, classes=4, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(rows) % (classes + 1) % classes)  # the first class is larger
    latent = rng.normal(size=(classes, 6))[y] + rng.normal(size=(rows, 6))
    return latent @ rng.normal(size=(6, features)) + rng.normal(size=(rows, features)) + 3, y


def one_hot(y):
    return np.eye(y.max() + 1)[y]


def assert_equal_but_for_signs(ours, theirs, atol):
    signs = np.sign(np.vecdot(ours, theirs))[:, None]
    np.testing.assert_allclose(ours, theirs * signs, atol=atol * np.abs(theirs).max())


@pytest.mark.parametrize("iterated", [False, True])
@pytest.mark.parametrize("shrinkage", [0.05, 1.0])
@pytest.mark.parametrize("shape", SHAPES)
def test_lda_solves_the_generalised_eigenproblem(shape, shrinkage, iterated, monkeypatch):
    if iterated:
        monkeypatch.setattr(lda, "shrinker_for", shrinking.ByProducts)
    X, y = labelled(*shape)
    means = np.array([X[y == each].mean(axis=0) for each in range(4)])[y]
    within = shrunk_covariance(np.cov(X - means, rowvar=False, bias=True), shrinkage)
    directions = eigh(np.cov(means, rowvar=False, bias=True), within)[1].T[::-1][:3]
    ours = LDA(shrinkage=shrinkage).fit(X, y).step_.loadings()
    assert_equal_but_for_signs(ours, directions, 1e-3 if iterated else 1e-8)


def test_lda_without_shrinkage_is_scikit_learns_even_beside_copied_columns():
    X, y = labelled(300, 20)
    theirs = LinearDiscriminantAnalysis().fit_transform(X, y)
    ours = LDA(shrinkage=0).fit_transform(np.hstack([X, X[:, :2], np.ones((300, 1))]), y)
    assert_equal_but_for_signs(ours.T / ours.std(), theirs.T / theirs.std(), 1e-5)


@pytest.mark.parametrize("shape", [(60, 30), (40, 150)])
def test_the_shrinkage_is_the_one_that_best_predicts_left_out_rows(shape):
    X, y = labelled(*shape)
    level = (X - np.array([X[y == each].mean(axis=0) for each in range(4)])[y]).var()
    shrinkages, targets = shrinking.SHRINKAGES, one_hot(y) - one_hot(y).mean(axis=0)
    alphas = len(X) * level * shrinkages / (1 - shrinkages)
    ridge = RidgeCV(alphas, scoring="r2", store_cv_results=True).fit(X, targets)
    predicted = ridge.cv_results_.reshape(-1, len(alphas))
    cosines = targets.ravel() @ predicted / np.linalg.norm(predicted, axis=0)
    cosines /= np.linalg.norm(targets)
    assert LDA().fit(X, y).shrinkage_ == shrinkages[cosines >= cosines.max() - shrinking.TIED][0]


def test_very_large_data_takes_the_shrinkage_of_ledoit_and_wolf(monkeypatch):
    monkeypatch.setattr(lda, "shrinker_for", shrinking.ByProducts)
    X, y = labelled(40, 150)
    assert LDA().fit(X, y).shrinkage_ == pytest.approx(ledoit_wolf_shrinkage(X), rel=0.25)


@pytest.mark.parametrize(
    ("shape", "is_sparse", "kind"),
    [
        ((16_000, 3_072), False, shrinking.ByEigenvectors),
        ((16_000, 3_072), True, shrinking.ByProducts),
        ((20_000, 20_000), False, shrinking.ByProducts),
    ],
)
def test_large_rows_are_decomposed_only_where_that_is_quicker(shape, is_sparse, kind, monkeypatch):
    monkeypatch.setattr(kind, "__init__", lambda *arguments: None)
    X = sparse.csr_array(shape) if is_sparse else np.broadcast_to(0.0, shape)
    chosen = shrinking.shrinker_for(SimpleNamespace(X=X), SimpleNamespace(counts=np.ones(10)))
    assert type(chosen) is kind


def test_lda_of_wide_rows_does_as_well_on_new_ones_as_all_the_features():
    X, y = labelled(460, 2000)
    codes = LDA().fit(X[:60], y[:60]).transform(X)
    ours, full = (
        LogisticRegression().fit(Z[:60], y[:60]).score(Z[60:], y[60:]) for Z in (codes, X)
    )
    assert ours > full - 0.02


def test_lda_names_its_limit():
    with pytest.raises(InputError, match="from 1 to 3, or use reducer=pls"):
        LDA(4).settle(Shape(100, 20, classes=4))


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("shape", SHAPES)
def test_pls_is_scikit_learns_regression_on_one_hot_labels(shape, classes):
    X, y = labelled(*shape, classes)
    theirs = PLSRegression(6, scale=False, tol=1e-22, max_iter=5000).fit(X, one_hot(y))
    ours, new = PLS(6).fit(X, y), labelled(*shape, seed=1)[0]
    codes = theirs.transform(new)
    np.testing.assert_allclose(ours.transform(new), codes, atol=1e-6)
    np.testing.assert_allclose(ours.inverse_transform(codes), theirs.inverse_transform(codes), 1e-5)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_pls_past_the_rank_adds_nothing(dtype):
    X, y = labelled(100, 4)
    X = np.hstack([X, X, X]).astype(dtype)
    pls = PLS(12).fit(X, y)
    codes = pls.transform(X)
    assert subspace_angles(codes[:, :4], X[:, :4] - X[:, :4].mean(axis=0)).max() < 1e-4
    np.testing.assert_allclose(pls.inverse_transform(codes), X, atol=1e-3)
    assert np.abs(codes[:, 4:]).max() < 1e-3


@pytest.mark.parametrize("shape", SHAPES)
def test_the_f_score_ranks_as_scikit_learns_does(shape):
    X, y = labelled(*shape)
    ours = Select(15, rank="f_score").fit(X, y)
    np.testing.assert_array_equal(ours.transform(X), X[:, np.argsort(-f_classif(X, y)[0])[:15]])


@pytest.mark.parametrize("shape", SHAPES)
def test_forward_selection_adds_the_column_that_helps_most(shape):
    X, y = labelled(*shape)
    chosen = []

    def error(column):
        design = np.column_stack([np.ones(len(X)), X[:, [*chosen, column]]])
        return np.square(design @ np.linalg.lstsq(design, one_hot(y))[0] - one_hot(y)).sum()

    for _ in range(8):
        chosen.append(min(set(range(X.shape[1])) - set(chosen), key=error))
    units = np.logspace(-3, 3, X.shape[1])
    assert Select(8, rank="forward").fit(X * units, y).step_.columns.tolist() == chosen


def test_past_the_rank_forward_selection_goes_on_by_f_score():
    X, y = labelled(12, 60)
    forward, by_f = (
        Select(60, rank=rank).fit(X, y).step_.columns for rank in ("forward", "f_score")
    )
    assert forward[11:].tolist() == [each for each in by_f if each not in forward[:11]]


@pytest.mark.parametrize("rank", ["f_score", "forward"])
def test_a_perfect_column_comes_first_and_a_constant_one_last(rank):
    X, y = labelled(99, 6, classes=2)
    X[:, 0], X[:, 4] = 0.1, y
    columns = Select(6, rank=rank).fit(X, y).step_.columns
    assert (columns[0], columns[-1]) == (4, 0)


def test_truncate_keeps_the_first_columns():
    X, _ = labelled(5, 20)
    np.testing.assert_array_equal(Truncate(12).fit_transform(X), X[:, :12])


MAKERS = [LDA, PLS, Truncate, lambda k: Select(k, rank="forward")]


@pytest.mark.parametrize("make", MAKERS)
def test_one_fit_serves_every_k_and_changes_no_answer(make):
    X, y = labelled(50, 10)
    reducers = [make(1), make(99), make(3)]
    errors = reducers[0].fit_together(reducers, X, Context(labels=y))
    assert [type(error) for error in errors] == [type(None), InputError, type(None)]
    later = make(2).fit(X, y, Context(earlier=reducers[0]))
    assert reducers[0].widest_ is reducers[2].widest_ is later.widest_
    np.testing.assert_allclose(later.transform(X), make(2).fit_transform(X, y), atol=1e-10)
    wider = make(3).fit(X, y, Context(earlier=make(1).fit(X, y)))
    moved = wider.transform(X) - wider.transform(0 * X)
    np.testing.assert_allclose(moved, X @ wider.step_.loadings().T, atol=1e-10)
    assert moved.shape == (50, 3)


def test_other_settings_are_fitted_apart():
    X, y = labelled(50, 10)
    reducers = [Select(5, rank="forward"), Select(4, rank="f_score")]
    Select.fit_together(reducers, X, Context(labels=y))
    alone = Select(4, rank="f_score").fit_transform(X, y)
    np.testing.assert_array_equal(reducers[1].step_.encode(X), alone)


@pytest.mark.parametrize("shape", [(20, 5), (10, 30)])
@pytest.mark.parametrize("make", MAKERS)
def test_equal_rows_and_an_absent_class_give_a_finite_code(make, shape):
    X, y = labelled(*shape)
    for rows in (np.full(shape, 0.1), X):
        reducer = make(3)
        assert reducer.fit_together([reducer], rows, Context(labels=np.where(y == 1, 0, y))) == [
            None
        ]
        codes = reducer.step_.encode(X)
        assert codes.shape == (len(X), 3)
        assert np.abs(codes).max() < 1e4
