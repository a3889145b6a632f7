import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from dimsweep.classifiers import svm
from dimsweep.classifiers.knn import KNN
from dimsweep.classifiers.svm import SVM
from dimsweep.errors import InputError
from dimsweep.estimator import Context, Shape


def problem(rows, classes):
    X, y = make_classification(rows + 500, 8, n_informative=6, n_classes=classes, random_state=0)
    return X[:rows], y[:rows], X[rows:]


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly", "sigmoid"])
@pytest.mark.parametrize(("rows", "classes"), [(200, 2), (300, 5), (1300, 4)])
@pytest.mark.parametrize("whole_matrix", [True, False])
def test_svm_predicts_and_leans_as_svc_does(kernel, rows, classes, whole_matrix, monkeypatch):
    if not whole_matrix:
        monkeypatch.setattr(svm, "MAX_MATRIX_ROWS", 0)
    X, y, unseen = problem(rows, classes)
    settings = {"C": 2, "kernel": kernel, "class_weight": {0: 2}}
    reference, model = SVC(**settings).fit(X, y), SVM(**settings).fit(X, y)
    assert np.array_equal(model.predict(unseen), reference.predict(unseen))
    values = reference.decision_function(unseen)
    if classes == 2:
        values = np.column_stack([-values, values])
    np.testing.assert_allclose(model.step_.leanings(unseen), values, atol=1e-3)


def test_svms_fitted_together_each_keep_their_own_settings():
    X, y, unseen = problem(200, 3)
    cases = [
        (size, {"C": C, **kernel})
        for C in (0.1, 10)
        for size in (3, 8)
        for kernel in ({}, {"gamma": 1.0}, {"kernel": "poly"}, {"kernel": "poly", "degree": 2})
    ]
    models = [SVM(**settings) for _, settings in cases]
    done = SVM.fit_together(models, [size for size, _ in cases], X, y, Context())
    assert sorted(done) == list(range(len(cases)))
    for model, (size, settings) in zip(models, cases, strict=True):
        expected = SVC(**settings).fit(X[:, :size], y).predict(unseen[:, :size])
        assert np.array_equal(model.predict(unseen[:, :size]), expected)


def test_svm_says_at_once_what_to_use_on_too_many_rows():
    with pytest.raises(InputError, match="classifier=logistic"):
        SVM().settle(Shape(540_000, 32))


def test_knn_gives_scikit_learns_probabilities():
    X, y, unseen = problem(300, 3)
    expected = KNeighborsClassifier(7, weights="distance").fit(X, y).predict_proba(unseen)
    assert np.allclose(KNN(7, weights="distance").fit(X, y).predict_proba(unseen), expected)
