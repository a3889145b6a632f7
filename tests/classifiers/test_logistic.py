import tracemalloc
from functools import cache

import numpy as np
import pytest
from scipy import sparse
from scipy.special import logsumexp
from sklearn.datasets import load_breast_cancer, load_digits, make_blobs, make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.utils.class_weight import compute_sample_weight
from threadpoolctl import threadpool_limits

from dimsweep.classifiers.logistic import Logistic, curvature, problem, scheduling, solver
from dimsweep.estimator import Context


def objective(weights, intercept, X, y, C, class_weight=None):
    logits = X.astype(float) @ weights.T + intercept
    if logits.shape[1] == 1:
        logits = np.column_stack([np.zeros(len(X)), logits])
    elif logits.shape[1] == 2:
        weights = weights[1] - weights[0]
    losses = logsumexp(logits, axis=1) - logits[np.arange(len(y)), y]
    return C * losses @ compute_sample_weight(class_weight, y) + (weights**2).sum() / 2


def converged_reference(model, X, y):
    method = "newton-cholesky" if X.shape[1] * len(set(y)) < 700 else "newton-cg"
    return LogisticRegression(
        C=model.C, class_weight=model.class_weight, solver=method, tol=1e-10, max_iter=1000
    ).fit(X.astype(float), y)


def gap(model, X, y, reference=None):
    reference = reference or converged_reference(model, X, y)
    posed = (X, y, model.C, model.class_weight)
    ours = objective(model.step_.weights, model.step_.intercept, *posed)
    return ours / objective(reference.coef_, reference.intercept_, *posed) - 1


def fit_together(models, sizes, X, y, **context):
    done = Logistic.fit_together(models, sizes, X, y, Context(**context))
    assert sorted(done) == list(range(len(models)))
    return models


@pytest.fixture
def one_at_a_time(monkeypatch):
    monkeypatch.setattr(scheduling, "MAX_BATCHED_ROWS", 0)


def digits(dtype):
    X, y = load_digits(return_X_y=True)
    return X[:700].astype(dtype), y[:700]


PROBLEMS = {
    "constant columns": lambda: digits(np.float64),
    "float32": lambda: digits(np.float32),
    "two classes, wild scales": lambda: load_breast_cancer(return_X_y=True),
    "a hundred classes": lambda: make_blobs(1500, 20, centers=100, cluster_std=5, random_state=0),
    "separable": lambda: make_blobs(300, 5, centers=4, cluster_std=0.1, random_state=0),
    "wide": lambda: make_blobs(60, 600, centers=5, cluster_std=30, random_state=0),
    "unbalanced": lambda: make_classification(
        3000, 12, n_informative=5, n_classes=3, weights=[0.9, 0.09], random_state=0
    ),
}


@cache
def solved(name, C):
    X, y = PROBLEMS[name]()
    return X, y, converged_reference(Logistic(C), X, y)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("way", ["batch", "whole Hessian", "by class", "factored"])
@pytest.mark.parametrize("C", [0.01, 1, 100])
@pytest.mark.parametrize("name", PROBLEMS)
def test_reaches_the_optimum_of_scikit_learns_problem(name, C, way, monkeypatch):
    if way != "batch":
        monkeypatch.setattr(scheduling, "MAX_BATCHED_ROWS", 0)
    if way in ("by class", "factored"):
        monkeypatch.setattr(curvature, "MAX_CHOLESKY_UNKNOWNS", 0)
    if way == "factored":
        monkeypatch.setattr(curvature, "MAX_BLOCK_CELLS", 0)
    X, y, reference = solved(name, C)
    model = Logistic(C).fit(X, y)
    assert model.findings(X).metrics["converged"] == 1
    assert gap(model, X, y, reference) < 1e-4


@pytest.mark.parametrize("batched_rows", [0, 5000])
def test_each_fit_of_a_group_solves_its_own_problem(batched_rows, monkeypatch):
    monkeypatch.setattr(scheduling, "MAX_BATCHED_ROWS", batched_rows)
    X, y = PROBLEMS["unbalanced"]()
    weights = (None, "balanced", {0: 1, 1: 5, 2: 0.5})
    cases = [(size, C, each) for C in (0.001, 10) for size in (1, 12, 9) for each in weights]
    models = [Logistic(C, class_weight=each) for _, C, each in cases]
    fit_together(models, [size for size, *_ in cases], X, y)
    for model, (size, *_) in zip(models, cases, strict=True):
        assert gap(model, X[:, :size], y) < 1e-5
        assert model.predict(X[:, :size]).shape == y.shape


@pytest.mark.parametrize(("rows", "classes"), [(40, 10), (300, 2), (300, 10)])
def test_fits_for_scoring_predict_as_converged_ones_do(rows, classes):
    X, y = load_digits(return_X_y=True)
    X, y = (X - X.mean(axis=0)) / X.std(), y % classes
    cases = [(size, C) for size in (4, 16, 64) for C in (0.001, 0.1, 10)]
    models, sizes = [Logistic(C) for _, C in cases], [size for size, _ in cases]
    fit_together(models, sizes, X[:rows], y[:rows], scoring_only=True)
    agreement = []
    for model, size in zip(models, sizes, strict=True):
        reference = converged_reference(model, X[:rows, :size], y[:rows])
        agreement.append(model.predict(X[rows:, :size]) == reference.predict(X[rows:, :size]))
        assert gap(model, X[:rows, :size], y[:rows], reference) < 1e-3
    assert np.mean(agreement) > 0.995


def test_a_problem_that_its_batch_cannot_finish_is_solved_alone(monkeypatch):
    monkeypatch.setattr(scheduling, "MAX_BATCHED_ITERATIONS", 2)
    X, y, reference = solved("constant columns", 1)
    assert gap(Logistic().fit(X, y), X, y, reference) < 1e-5


@pytest.mark.parametrize("columns", [3, 30])
@pytest.mark.parametrize("scoring_only", [False, True])
def test_rows_that_are_all_alike_give_the_classes_shares(columns, scoring_only):
    X, y = np.ones((10, columns)), np.array([0] * 7 + [1] * 3)
    model = Logistic().fit(X, y, Context(scoring_only=scoring_only))
    np.testing.assert_allclose(model.predict_proba(X[:1]), [[0.7, 0.3]], atol=1e-5)
    assert model.findings(X).warning is None


@pytest.mark.parametrize(
    ("size", "settings"),
    [(12, {}), (4, {}), (9, {"C": 1e-6}), (9, {"C": 20}), (12, {"class_weight": "balanced"})],
)
def test_a_warm_start_ends_where_a_cold_one_does(size, settings, one_at_a_time):
    X, y = PROBLEMS["unbalanced"]()
    earlier = Logistic(**settings).fit(X[:, :size], y)
    warm = Logistic().fit(X[:, :9], y, Context(earlier=earlier))
    assert gap(warm, X[:, :9], y) < 1e-5


def test_large_fits_come_one_at_a_time_and_start_from_the_last(one_at_a_time, monkeypatch):
    starts = []

    def minimise(problem, start, *rest):
        starts.append(start)
        return solver.minimise(problem, start, *rest)

    monkeypatch.setattr(scheduling, "minimise", minimise)
    X, y = PROBLEMS["unbalanced"]()
    models = [Logistic(), Logistic()]
    fits = Logistic.fit_together(models, [11, 12], X, y, Context())
    assert (next(fits), len(starts)) == (1, 1)
    assert next(fits) == 0
    np.testing.assert_array_equal(starts[1][1:], models[1].step_.weights.T[:11])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_sparse_rows_give_the_dense_answer(dtype):
    X, y = digits(dtype)
    sizes, strengths = [64, 64, 30], [0.01, 1, 0.1]
    models = fit_together([Logistic(C) for C in strengths], sizes, sparse.csr_array(X), y)
    for model, size in zip(models, sizes, strict=True):
        columns = X[:, :size]
        assert model.findings(X).warning is None
        assert gap(model, columns, y) < 1e-4
        np.testing.assert_allclose(
            model.predict_proba(sparse.csr_array(columns)),
            Logistic(model.C).fit(columns, y).predict_proba(columns),
            atol=5e-3,
        )


def test_sparse_rows_are_never_made_dense():
    X = sparse.random_array((3000, 20_000), density=5e-4, format="csr", rng=0)
    tracemalloc.start()
    try:
        Logistic().fit(X, np.arange(3000) % 3)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 3000 * 20_000  # an eighth of the dense matrix


def test_the_answer_does_not_depend_on_the_cores(one_at_a_time, monkeypatch):
    monkeypatch.setattr(problem, "PART_CELLS", 9000)
    X, y = digits(np.float32)
    models = []
    for cores in (1, 3):
        with threadpool_limits(cores):
            models.append(Logistic().fit(X, y))
    np.testing.assert_array_equal(*(model.step_.weights for model in models))
    assert gap(models[1], X, y) < 1e-4


def test_an_unfinished_fit_is_flagged():
    X, y = digits(float)
    findings = Logistic(max_iter=2).fit(X, y).findings(X)
    assert findings.warning == "not converged"
    assert findings.metrics["converged"] == 0
