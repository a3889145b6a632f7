"""Users' estimators: what identifies them, what they are given, and what is kept of them."""

import shutil
import subprocess
import sys

import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.datasets import load_digits
from sklearn.preprocessing import StandardScaler

import dimsweep
from harness import ROOT

X, Y = load_digits(return_X_y=True)
ONE_SPLIT = "data.validation=0.1"


@pytest.mark.parametrize(
    ("config", "source"),
    [
        (
            "_target_: mine.make\nk: 8",
            "from sklearn.decomposition import PCA\ndef make(k):\n    return PCA(8)",
        ),
        (
            "_target_: sklearn.preprocessing.FunctionTransformer\n"
            "func: {_target_: mine.cut, _partial_: true}",
            "def cut(rows):\n    return rows[:, :8]",
        ),
    ],
    ids=["factory", "partial"],
)
def test_an_edit_to_any_code_that_a_config_names_is_noticed(project, config, source):
    project.write("conf/reducer/mine.yaml", config)
    project.write("mine.py", source)
    project.sweep("reducer=mine", ONE_SPLIT)
    assert "Fitted 0" in project.sweep("reducer=mine", ONE_SPLIT).out
    project.write("mine.py", source.replace("8", "2"))
    project.sweep("reducer=mine", ONE_SPLIT)
    assert [run.data.metrics["k"] for run in project.runs()] == [8, 2]


def test_an_edit_to_dimsweep_outdates_just_the_results_that_used_that_code(tmp_path):
    shutil.copytree(ROOT / "src/dimsweep", tmp_path / "dimsweep")
    script = """if True:
        import pathlib, sys
        from dimsweep.sweep import identity, imports
        def keys():
            imports._our_module.cache_clear()
            classifiers = ("dimsweep.classifiers.logistic", "dimsweep.classifiers.svm")
            pca = "dimsweep.reducers.linear.pca"
            return [identity.code_of([pca, each]).digest for each in classifiers]
        for name in sys.argv[1:]:
            before, path = keys(), pathlib.Path("dimsweep", name)
            path.write_text(path.read_text() + "EDITED = True\\n")
            print(*(int(a != b) for a, b in zip(before, keys())), sep="")
    """
    changes = {
        "classifiers/svm.py": "01",
        "inference/neighbours.py": "01",
        "classifiers/logistic/solver.py": "10",
        "reducers/linear/spectrum.py": "11",
        "sweep/estimators.py": "11",
        "trial/choosing.py": "11",
        "data/tables/preparation.py": "11",
        "networks/descent.py": "00",
        "reducers/autoencoders/dense.py": "00",
        "report/answer.py": "00",
    }
    printed = subprocess.check_output(
        [sys.executable, "-c", script, *changes], cwd=tmp_path, text=True
    )
    assert dict(zip(changes, printed.split(), strict=True)) == changes


def test_a_regressor_is_marked_as_using_labels_and_gets_a_column_for_each_class(project):
    project.write(
        "conf/reducer/regression.yaml", "_target_: sklearn.cross_decomposition.PLSRegression\nk: 4"
    )
    output = project.sweep("reducer=regression,pca", "reducer.k=4", "data.test=0").out
    assert "regression k=4 (tuned on labels)" in " ".join(output.split())
    (run,) = [run for run in project.runs() if run.data.params["reducer"] == "regression"]
    scaled = StandardScaler().fit_transform(X)
    expected = PLSRegression(4).fit(scaled, np.eye(10)[Y]).transform(scaled)
    np.testing.assert_allclose(
        dimsweep.load_model(run.info.run_id).transform(X), expected, atol=1e-3
    )


def test_a_reducer_that_is_called_label_free_was_never_given_them(project):
    project.write(
        "peeking.py",
        """
        from sklearn.base import BaseEstimator, TransformerMixin

        class Peeking(TransformerMixin, BaseEstimator):
            def fit(self, X, y=None):
                self.classes_ = len(set(y))
                return self

            def transform(self, X):
                return X[:, : self.classes_]
        """,
    )
    project.write("conf/reducer/peeking.yaml", "_target_: peeking.Peeking")
    assert "uses_labels: true" in project.sweep("reducer=peeking", ONE_SPLIT, status=1).err
    output = project.sweep("reducer=peeking", "+reducer.uses_labels=true", ONE_SPLIT).out
    assert "tuned on labels" in output


def test_another_librarys_classifier_is_flagged_when_it_does_not_converge(project):
    project.write(
        "conf/classifier/hasty.yaml",
        "_target_: sklearn.linear_model.LogisticRegression\nmax_iter: 2",
    )
    assert "not converged" in project.finish(
        project.start("train", "data=digits", "classifier=hasty")
    )


def test_a_users_own_pca_option_works(project):
    project.write("conf/reducer/pca.yaml", "_target_: sklearn.decomposition.PCA\nk: 8")
    assert "Best: pca k=16" in project.sweep("reducer.k=4,16", ONE_SPLIT).out


def test_a_model_that_cannot_be_stored_keeps_its_score(project):
    project.write(
        "awkward.py",
        """
        from sklearn.decomposition import PCA

        class Awkward(PCA):
            def fit(self, X, y=None):
                self.ahead_ = (row for row in X)
                return super().fit(X)
        """,
    )
    project.write("conf/reducer/awkward.yaml", "_target_: awkward.Awkward\nk: 20")
    assert "skops cannot store Awkward" in project.sweep("reducer=awkward", ONE_SPLIT).out
    (run,) = project.runs(status="FINISHED")
    assert run.data.metrics["test/accuracy"] > 0.9
    np.save("rows.npy", X)
    assert "skops cannot store" in project.run("predict", "best", "rows.npy", status=2).err
    assert "Fitted 0" in project.sweep("reducer=awkward", ONE_SPLIT).out


def test_a_subclass_with_a_step_of_its_own_is_stored_whole(project):
    project.write(
        "halves.py",
        """
        from dimsweep.estimator import Reducer
        from dimsweep.inference.step import Coder

        class Halving(Coder):
            def encode(self, rows):
                return rows[:, ::2]

        class Halves(Reducer):
            def _fit(self, X, context):
                return Halving()
        """,
    )
    project.write("conf/reducer/halves.yaml", "_target_: halves.Halves")
    project.sweep("reducer=halves", "scaling=none", ONE_SPLIT)
    np.testing.assert_array_equal(dimsweep.load_model("best").transform(X), X[:, ::2])
