import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn import decomposition, metrics, preprocessing
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline

from dimsweep.classifiers.logistic import Logistic
from dimsweep.reducers.identity import NoReduction
from dimsweep.reducers.linear.pca import PCA
from dimsweep.scoring import Predictions
from dimsweep.trial import prepared
from dimsweep.trial.course import Trial
from dimsweep.trial.fits import Candidate, Treatment
from dimsweep.trial.result import Result, Stopped
from fitting import outcomes_of, partition_of

X, Y = load_digits(return_X_y=True)


def fit(partition, *sizes, **options):
    trials = [Trial(str(k), partition, [Candidate(PCA(k), Logistic(), **options)]) for k in sizes]
    return {int(key): outcome for key, outcome in outcomes_of(trials).items()}


def pipeline_of(scaler, k, C=1.0):
    reference = LogisticRegression(C=C, solver="newton-cholesky", tol=1e-9)
    return make_pipeline(scaler, decomposition.PCA(k, svd_solver="full"), reference)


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
    partition = partition_of(X, Y)
    train, test = partition.final.train, partition.final.test
    result = fit(partition, 5, 12, 30, scaling=scaling)[12]
    pipeline = pipeline_of(scaler, 12).fit(X[train], Y[train])
    assert np.mean(result.details["test_predicted"] == pipeline.predict(X[test])) > 0.995
    rebuilt = pipeline[:2].inverse_transform(pipeline[:2].transform(X[test]))
    assert result.metrics["test/reconstruction_mse"] == pytest.approx(
        np.mean((rebuilt - X[test]) ** 2)
    )
    np.testing.assert_allclose(result.model.reconstruct(X[test]), rebuilt, atol=1e-6)


def test_the_common_scaling_ignores_the_units():
    small, large = (fit(partition_of(X * unit, Y), 10, scaling="common")[10] for unit in (1e-4, 64))
    np.testing.assert_array_equal(small.details["val_predicted"], large.details["val_predicted"])


def test_folds_are_pooled_and_the_model_sees_every_row_outside_the_test_set():
    partition = partition_of(X, Y, folds=5)
    result, pipeline = fit(partition, 12)[12], pipeline_of(preprocessing.StandardScaler(), 12)
    rows, test = result.details["val_rows"], partition.final.test
    assert sorted([*rows, *test]) == list(range(len(X)))
    folds = result.details["val_folds"]
    splits = [(np.flatnonzero(folds != n), np.flatnonzero(folds == n)) for n in range(5)]
    expected = cross_val_predict(pipeline, X[rows], Y[rows], cv=splits)
    predicted = result.details["val_predicted"]
    assert np.mean(predicted == expected) > 0.995
    assert result.fold_scores["accuracy"] == [
        np.mean((predicted == Y[rows])[held]) for _, held in splits
    ]
    whole = pipeline.fit(X[rows], Y[rows]).predict_proba(X[test])
    np.testing.assert_allclose(result.model.predict_proba(X[test]), whole, atol=0.01)


def test_leaving_one_out_gives_an_f1_and_not_an_accuracy():
    labels = np.repeat([0, 1], [34, 6])
    partition = partition_of(
        np.random.default_rng(0).normal(size=(40, 20)), labels, folds=40, test=0
    )
    result = fit(partition, 2)[2]
    pair = result.details["val_labels"], result.details["val_predicted"]
    assert len(pair[0]) == 40
    assert result.metrics["val/f1_macro"] == pytest.approx(metrics.f1_score(*pair, average="macro"))
    assert result.metrics["val/f1_macro"] < 0.6 < 0.75 < result.metrics["val/accuracy"]


@pytest.mark.parametrize("folds", [None, 5])
def test_a_trial_chooses_its_best_candidate_and_stores_that_one(folds):
    partition, strengths = partition_of(X[:900], Y[:900], folds=folds), (1e-6, 1.0, 1e-5)
    candidates = [Candidate(PCA(20), Logistic(C), chosen={"classifier.C": C}) for C in strengths]
    found = outcomes_of(
        [Trial("auto", partition, candidates), Trial("given", partition, candidates[1:2])]
    )
    assert found["auto"].chosen == {"classifier.C": 1.0}
    assert found["auto"].metrics["val/f1_macro"] == pytest.approx(
        found["given"].metrics["val/f1_macro"], abs=0.003
    )
    np.testing.assert_allclose(*(found[key].model.predict_proba(X) for key in found), atol=0.01)


def test_a_candidate_that_fails_leaves_the_others_to_compete():
    partition = partition_of(X, Y, folds=3)
    candidates = [Candidate(PCA(k), Logistic(), chosen={"k": k}) for k in (999, 5)]
    assert outcomes_of([Trial("t", partition, candidates)])["t"].chosen == {"k": 5}


def test_the_classifier_is_trained_and_scored_on_the_rounded_code():
    partition = partition_of(X, Y)
    result = fit(partition, 12, treatment=Treatment(bits=2))[12]
    train, test = partition.final.train, partition.final.test
    codes = result.model.transform(X)
    assert max(len(np.unique(column)) for column in codes.T) == 4
    assert result.metrics["code_bytes"] == result.model.pack(X).shape[1] == 3
    reference = LogisticRegression(solver="newton-cholesky", tol=1e-9).fit(codes[train], Y[train])
    assert np.mean(result.details["test_predicted"] == reference.predict(codes[test])) > 0.99
    error = np.mean((result.model.reconstruct(X[test]) - X[test]) ** 2)
    assert result.metrics["test/reconstruction_mse"] == pytest.approx(error, rel=1e-5)


@pytest.mark.parametrize("scaling", ["standard", "common", "none"])
@pytest.mark.parametrize("reducer", [PCA(10), NoReduction()], ids=repr)
def test_sparse_rows_give_the_dense_answer(reducer, scaling):
    dense, thin = (
        outcomes_of(
            [Trial("t", partition_of(rows, Y), [Candidate(reducer, Logistic(0.01), scaling)])]
        )["t"]
        for rows in (X, sparse.csr_array(X))
    )
    np.testing.assert_allclose(
        thin.details["test_probabilities"], dense.details["test_probabilities"], atol=0.01
    )
    error = "test/reconstruction_mse"
    assert thin.metrics[error] == pytest.approx(dense.metrics[error], rel=1e-3)


def test_rounded_sparse_rows_stay_sparse_and_replay():
    candidate = Candidate(NoReduction(), Logistic(), "none", Treatment(bits=2))
    partition = partition_of(rows := sparse.csr_array(X), Y)
    result = outcomes_of([Trial("t", partition, [candidate])])["t"]
    assert sparse.issparse(result.model.transform(rows))
    replayed = result.model.predict(rows[partition.final.test])
    np.testing.assert_array_equal(replayed, result.details["test_predicted"])


@pytest.mark.parametrize("scaling", ["center", "none"])
def test_a_large_mean_does_not_cost_precision_on_large_data(scaling, monkeypatch):
    monkeypatch.setattr(prepared, "FLOAT64_CELLS", 0)
    plain, shifted = (
        fit(partition_of(X + shift, Y), 10, scaling=scaling)[10] for shift in (0, 1e9)
    )
    for metric in ("explained_variance", "test/reconstruction_mse", "logistic/objective"):
        assert shifted.metrics[metric] == pytest.approx(plain.metrics[metric], rel=1e-4)


def test_a_group_that_raises_is_tried_again_as_single_trials():
    outcomes = fit(partition_of(X, Y), 5, 999)
    assert isinstance(outcomes[5], Result)
    assert isinstance(outcomes[999], Stopped)
    assert "reducer.k=999" in outcomes[999].message


@settings(max_examples=50, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1, max_size=40))
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_scores_equal_scikit_learns(pairs):
    labels, predicted = np.array(pairs).T
    leanings = np.random.default_rng(0).integers(0, 3, (len(labels), 6)) + np.eye(6)[predicted]
    found = Predictions(labels, predicted, 6, leanings).scores()
    expected = metrics.precision_recall_fscore_support(
        labels, predicted, average="macro", zero_division=0
    )
    assert [found[f"{name}_macro"] for name in ("precision", "recall", "f1")] == pytest.approx(
        expected[:3]
    )
    assert found["accuracy"] == pytest.approx(np.mean(labels == predicted))
    assert found["balanced_accuracy"] == pytest.approx(
        metrics.balanced_accuracy_score(labels, predicted)
    )
    if len(set(labels)) > 1:
        areas = [metrics.roc_auc_score(labels == name, leanings[:, name]) for name in set(labels)]
        assert found["roc_auc"] == pytest.approx(np.mean(areas))
    else:
        assert "roc_auc" not in found
