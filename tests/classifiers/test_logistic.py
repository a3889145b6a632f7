import numpy as np
import pytest
from scipy.special import logsumexp
from sklearn.datasets import load_breast_cancer, load_digits, make_blobs, make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.utils.class_weight import compute_sample_weight
from threadpoolctl import threadpool_limits

from dimsweep.classifiers.logistic import Logistic, curvature, problem
from dimsweep.estimator import Context


def objective(weights, intercept, X, y, C, class_weight=None):
    logits = X.astype(float) @ weights.T + intercept
    if logits.shape[1] == 1:
        logits = np.column_stack([np.zeros(len(X)), logits])
    elif logits.shape[1] == 2:
        weights = weights[1] - weights[0]
    losses = logsumexp(logits, axis=1) - logits[np.arange(len(y)), y]
    return C * losses @ compute_sample_weight(class_weight, y) + (weights**2).sum() / 2


def gap(model, X, y):
    solver = "newton-cholesky" if X.shape[1] * len(set(y)) < 1500 else "newton-cg"
    reference = LogisticRegression(
        C=model.C, class_weight=model.class_weight, solver=solver, tol=1e-10, max_iter=1000
    ).fit(X.astype(float), y)
    posed = (X, y, model.C, model.class_weight)
    ours = objective(model.step_.weights, model.step_.intercept, *posed)
    return ours / objective(reference.coef_, reference.intercept_, *posed) - 1


def digits(dtype):
    X, y = load_digits(return_X_y=True)
    return X.astype(dtype), y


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


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("dense", [True, False])
@pytest.mark.parametrize("C", [0.01, 1, 100])
@pytest.mark.parametrize("name", PROBLEMS)
def test_reaches_the_optimum_of_scikit_learns_problem(name, C, dense, monkeypatch):
    if not dense:
        monkeypatch.setattr(curvature, "MAX_CHOLESKY_UNKNOWNS", 0)
    X, y = PROBLEMS[name]()
    model = Logistic(C).fit(X, y)
    assert model.regression_.solution.converged
    assert gap(model, X, y) < 1e-4


def test_class_weights_mean_what_they_do_in_scikit_learn():
    X, y = PROBLEMS["unbalanced"]()
    for class_weight in ("balanced", {0: 1, 1: 5, 2: 0.5}):
        assert gap(Logistic(class_weight=class_weight).fit(X, y), X, y) < 1e-4


def test_a_warm_start_ends_where_a_cold_one_does():
    X, y = PROBLEMS["unbalanced"]()
    warm = Logistic().fit(X[:, :9], y, Context(earlier=Logistic().fit(X, y)))
    assert gap(warm, X[:, :9], y) < 1e-4


def test_the_answer_does_not_depend_on_the_cores(monkeypatch):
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
