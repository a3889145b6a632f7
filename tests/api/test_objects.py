"""Estimator objects, compared beside dimsweep's own."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA, KernelPCA
from sklearn.dummy import DummyClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

import dimsweep
from dimsweep.errors import InputError
from dimsweep.sweep.fingerprint import fingerprint

X, Y = load_wine(return_X_y=True)
CELL = """
import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

GAIN = 2

def squash(X):
    return np.tanh(GAIN * X)

class Firsts(TransformerMixin, BaseEstimator):
    def __init__(self, k=2):
        super().__init__()
        self.k = k

    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return squash(X[:, : self.k])
"""


def defined(cell):
    names = {"__name__": "__main__"}
    exec(cell, names)
    return names


def test_objects_score_as_in_scikit_learn_and_are_left_unfitted(project):
    reducer, classifier = KernelPCA(kernel="rbf"), SVC(C=3, class_weight={1: 5})
    table = dimsweep.run_sweep(
        *(X[::2], Y[::2], "reducer.k=1,3", "data.folds=2"),
        test=(X[1::2], Y[1::2]),
        reducers={"kpca": reducer},
        classifiers={"svc": classifier},
    ).set_index(["reducer", "classifier", "k"])
    assert len(table) == 8 and set(table.index.levels[0]) == {"pca", "kpca"}
    assert reducer.n_components is None and not hasattr(classifier, "classes_")
    for k in (1, 3):
        run = project.client.get_run(table.run_id["kpca", "svc", k])
        assert run.data.params["reducer.kernel"] == "rbf"
        logged = pd.read_parquet(project.artifacts(run) / "predictions.parquet")
        own = make_pipeline(StandardScaler(), KernelPCA(k, kernel="rbf"), classifier)
        expected = own.fit(X[::2], Y[::2]).predict(X[1::2]).tolist()
        assert logged[logged.split == "test"].predicted.tolist() == expected
        assert dimsweep.load_model(run.info.run_id).predict(X[1::2]).tolist() == expected


def test_find_sizes_objects_and_still_leaves_out_what_cannot_suit(project):
    trials = dimsweep.run_sweep(
        *(X, Y, "sweep=find", "dry_run=true"),
        reducers={"best_k": SelectKBest(), "squash": FunctionTransformer(np.tanh)},
        classifiers={"svc": SVC(C=3)},
    )
    names = set(trials.name)
    assert {"best_k k=1 svc", "best_k k=12 logistic", "squash svc", "lda k=2 svc"} <= names
    assert not any("autoencoder" in name for name in names)


def test_only_a_changed_object_is_fitted_again(project):
    def run(estimator):
        arguments = X, Y, "reducer=mine", "data.folds=null"
        return dimsweep.run_sweep(*arguments, reducers={"mine": estimator}).run_id[0]

    first = run(make_pipeline(PCA(2)))
    assert run(make_pipeline(PCA(2))) == first
    assert run(make_pipeline(PCA(2, whiten=True))) != first
    first = run(defined(CELL)["Firsts"]())
    assert run(defined(CELL)["Firsts"]()) == first
    assert run(defined(CELL.replace("GAIN = 2", "GAIN = 3"))["Firsts"]()) != first


def test_a_fingerprint_sees_code_arrays_and_fitted_state_alike_in_every_process():
    edits = [("", ""), ("np.tanh", "np.sin"), (": self.k", "-self.k :"), ("GAIN = 2", "GAIN = 2.0")]
    objects = [defined(CELL.replace(*edit))["Firsts"]() for edit in edits]
    weights = np.zeros(5000)
    objects += [FunctionTransformer(kw_args={"w": np.insert(weights, 2500, n)}) for n in (0, 1)]
    objects += [FunctionTransformer(lambda X, n=n: X + n) for n in (0, 1)]
    objects += [FrozenEstimator(PCA(2).fit(X[n:])) for n in (0, 1)]
    assert len(set(map(fingerprint, objects))) == len(objects)
    script = f"{CELL}\nfrom dimsweep.sweep.fingerprint import *\nprint(fingerprint(Firsts()))"
    elsewhere = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert elsewhere.strip() == fingerprint(objects[0])


@pytest.mark.parametrize(
    ("objects", "message"),
    [
        ({"reducers": [PCA()]}, "by name"),
        ({"reducers": {"pca": PCA()}}, "Call yours my_pca"),
        ({"reducers": {"../up": PCA()}}, "cannot name a reducer"),
        ({"reducers": {"null": PCA()}}, "cannot name a reducer"),
        ({"reducers": {"mine": PCA}}, "Pass an object"),
        ({"reducers": {"mine": DummyClassifier()}}, "no transform method"),
    ],
)
def test_a_wrong_object_is_refused_before_any_run(new_project, objects, message):
    with pytest.raises(InputError, match=message):
        dimsweep.run_sweep(X, Y, **objects)
    assert not list(new_project.folder.iterdir())


def test_a_notebooks_class_keeps_its_score_and_says_why_it_has_no_model(project, monkeypatch):
    kind = defined(CELL)["Firsts"]
    monkeypatch.setattr(sys.modules["__main__"], "Firsts", kind, raising=False)
    quick = "reducer=mine", "reducer.k=12", "code_bits=32", "search.tolerance=0.2"
    result = dimsweep.find(X, Y, *quick, reducers={"mine": kind()})
    assert result.answer.startswith("Keep 12 of 13 numbers (mine)")
    with pytest.raises(InputError, match="Firsts is defined in a notebook"):
        _ = result.model


def test_a_pipeline_may_hold_a_step_that_cannot_decode(project):
    reducers = {"mine": make_pipeline(KernelPCA(2))}
    table = dimsweep.run_sweep(X, Y, "reducer=mine", "data.folds=null", reducers=reducers)
    assert list(table.status) == ["finished"]
