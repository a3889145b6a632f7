"""A loaded model among scikit-learn's estimators."""

import shutil
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import dimsweep


def test_it_stays_fitted_in_a_pipeline(trained, table):
    model, X, y = dimsweep.load_model(trained("pca")), table.drop(columns="label"), table.label
    pipeline = make_pipeline(model.transformer, LogisticRegression())
    plain = cross_val_score(LogisticRegression(), model.transform(X), y)
    assert cross_val_score(pipeline, X, y).tolist() == plain.tolist()
    fitted = clone(pipeline).fit(X[:50], y[:50])
    assert (fitted[:1].transform(X) == model.transform(X)).all()
    assert fitted.feature_names_in_.tolist() == list(X) and fitted.n_features_in_ == 12
    assert fitted[:1].get_feature_names_out().tolist() == ["code_0", "code_1", "code_2"]
    rebuilt = model.transformer.inverse_transform(model.transform(X))
    assert rebuilt == pytest.approx(model.reconstruct(X), abs=1e-3)
    assert "Compressor" in fitted._repr_html_()


def test_it_gives_pandas_output_when_asked(trained, table):
    model, X = dimsweep.load_model(trained("pca")), table.drop(columns="label")[::-7]
    codes = clone(model.transformer.set_output(transform="pandas")).fit_transform(X)
    expected = pd.DataFrame(model.transform(X), X.index, ["code_0", "code_1", "code_2"])
    pd.testing.assert_frame_equal(codes, expected)
    assert isinstance(model.transformer.transform(X), np.ndarray)


def test_it_loads_from_joblib_elsewhere_with_the_store_gone(earlier, trained, table, tmp_path):
    current = dimsweep.load_model(shutil.copytree(trained("pca"), "mlruns/current"))
    cases = [(m, m.transformer, rows) for m, rows in (earlier, (current, table))]
    shutil.rmtree("mlruns")
    Path("mlflow.db").unlink()
    joblib.dump(cases, tmp_path / "cases.joblib")
    program = """if True:
        import joblib
        cases = joblib.load("cases.joblib")
        joblib.dump([(m.predict(rows), t.transform(rows)) for m, t, rows in cases], "found.joblib")
    """
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    for (model, _, rows), found in zip(cases, joblib.load(tmp_path / "found.joblib"), strict=True):
        assert (found[0] == model.predict(rows)).all()
        assert (found[1] == model.transform(rows)).all()


def test_loading_leaves_the_import_path_alone_and_refuses_other_models(trained, tmp_path):
    folder, before = trained("pca"), list(sys.path)
    dimsweep.load_model(folder)
    assert sys.path == before
    (tmp_path / "MLmodel").write_text("flavors: {sklearn: {pickled_model: model.pkl}}")
    with pytest.raises(ValueError, match="not a model made by dimsweep"):
        dimsweep.load_model(tmp_path)
