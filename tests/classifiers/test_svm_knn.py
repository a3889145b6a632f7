import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from dimsweep.classifiers.knn import KNN
from dimsweep.classifiers.svm import SVM
from dimsweep.errors import InputError
from dimsweep.estimator import Shape


def problem(rows, classes):
    X, y = make_classification(rows + 500, 8, n_informative=6, n_classes=classes, random_state=0)
    return X[:rows], y[:rows], X[rows:]


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly", "sigmoid"])
@pytest.mark.parametrize(("rows", "classes"), [(200, 2), (300, 5), (1300, 4)])
def test_svm_predicts_what_svc_does(kernel, rows, classes):
    X, y, unseen = problem(rows, classes)
    settings = {"C": 2, "kernel": kernel, "class_weight": {0: 2}}
    expected = SVC(**settings).fit(X, y).predict(unseen)
    assert np.array_equal(SVM(**settings).fit(X, y).predict(unseen), expected)


def test_svm_says_at_once_what_to_use_on_too_many_rows():
    with pytest.raises(InputError, match="classifier=logistic"):
        SVM().settle(Shape(540_000, 32))


def test_knn_gives_scikit_learns_probabilities():
    X, y, unseen = problem(300, 3)
    expected = KNeighborsClassifier(7, weights="distance").fit(X, y).predict_proba(unseen)
    assert np.allclose(KNN(7, weights="distance").fit(X, y).predict_proba(unseen), expected)
