import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import decomposition, metrics, preprocessing
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from dimsweep import scoring
from dimsweep.classifiers.logistic import Logistic
from dimsweep.data.arrays import from_arrays
from dimsweep.data.dataset import Dataset
from dimsweep.data.splits.split import split_rows
from dimsweep.reducers.linear.pca import PCA
from dimsweep.trial import prepared
from dimsweep.trial.fit import fit_group
from dimsweep.trial.types import Result, Stopped, Trial

X, Y = load_digits(return_X_y=True)


def dataset(features=X, labels=Y):
    source = from_arrays(features, labels)
    return Dataset(source, split_rows(source, validation=0.1, test=0.2, seed=0)[0])


def fit(data, *sizes, **options):
    trials = [Trial(str(k), PCA(k), Logistic(), str(k), **options) for k in sizes]
    return {int(outcome.key): outcome for outcome in fit_group(trials, data)}


@pytest.mark.parametrize(
    ("scaling", "scaler"),
    [
        ("standard", preprocessing.StandardScaler()),
        ("center", preprocessing.StandardScaler(with_std=False)),
        ("minmax", preprocessing.MinMaxScaler()),
        ("none", preprocessing.FunctionTransformer()),
    ],
)
def test_a_trial_equals_the_scikit_learn_pipeline(scaling, scaler):
    data = dataset()
    train, test = data.split.train, data.split.test
    result = fit(data, 5, 12, 30, scaling=scaling)[12]
    reference = LogisticRegression(solver="newton-cholesky", tol=1e-9)
    pipeline = make_pipeline(scaler, decomposition.PCA(12, svd_solver="full"), reference)
    pipeline.fit(X[train], Y[train])
    assert np.mean(result.details["test_predicted"] == pipeline.predict(X[test])) > 0.995
    rebuilt = pipeline[:2].inverse_transform(pipeline[:2].transform(X[test]))
    assert result.metrics["test/reconstruction_mse"] == pytest.approx(
        np.mean((rebuilt - X[test]) ** 2)
    )
    np.testing.assert_allclose(result.model.reconstruct(X[test]), rebuilt, atol=1e-6)


def test_sharing_work_changes_no_answer():
    alone, shared = fit(dataset(), 20)[20], fit(dataset(), *range(18, 25))[20]
    assert np.array_equal(alone.details["test_predicted"], shared.details["test_predicted"])


def test_held_out_rows_shape_nothing():
    data = dataset()
    spoiled = X.copy()
    spoiled[data.split.test] = spoiled[data.split.test] * 50 + 7
    other = Dataset(from_arrays(spoiled, Y), data.split)
    first, second = (fit(d, 10, code_scaling="standard")[10].model for d in (data, other))
    np.testing.assert_array_equal(first.predict_proba(X), second.predict_proba(X))


@pytest.mark.parametrize("scaling", ["center", "none"])
def test_a_large_mean_does_not_cost_precision_on_large_data(scaling, monkeypatch):
    monkeypatch.setattr(prepared, "FLOAT64_CELLS", 0)
    plain, shifted = (fit(dataset(X + shift), 10, scaling=scaling)[10] for shift in (0, 1e9))
    for metric in ("explained_variance", "test/reconstruction_mse", "logistic/objective"):
        assert shifted.metrics[metric] == pytest.approx(plain.metrics[metric], rel=1e-4)


def test_a_group_that_raises_is_tried_again_as_single_trials():
    outcomes = fit(dataset(), 5, 999)
    assert isinstance(outcomes[5], Result)
    assert isinstance(outcomes[999], Stopped)
    assert "reducer.k=999" in outcomes[999].message


@settings(max_examples=50, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1, max_size=40))
def test_scores_equal_scikit_learns(pairs):
    labels, predicted = np.array(pairs).T
    counts = scoring.confusion(labels, predicted, 6)
    expected = metrics.precision_recall_fscore_support(
        labels, predicted, average="macro", zero_division=0
    )
    found = [scoring.overall(counts, f"{name}_macro") for name in ("precision", "recall", "f1")]
    assert found == pytest.approx(expected[:3])
    assert scoring.overall(counts, "accuracy") == pytest.approx(np.mean(labels == predicted))
