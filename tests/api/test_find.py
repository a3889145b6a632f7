import io
import json
import re
import subprocess
import sys
from base64 import b64decode

import nbformat
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from nbclient import NotebookClient
from PIL import Image
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import dimsweep
from dimsweep.errors import InputError
from harness import ROOT

X, Y = load_wine(return_X_y=True, as_frame=True)
QUICK = ("reducer=pca,select", "code_bits=32", "scaling=standard", "classifier.C=1")


def test_find_gives_the_commands_answer_with_its_table_curve_and_models(project, monkeypatch):
    result = dimsweep.find(X, Y, *QUICK)
    X.assign(target=Y).to_csv("wine.csv", index=False)
    printed = " ".join(project.run("find", "wine.csv", *QUICK).out.split())
    assert all(line in printed for line in result.answer.splitlines())
    assert repr(result).startswith(result.answer)
    listed = project.run("compare", result.sweep_id, "--format", "json").out
    pd.testing.assert_frame_equal(result.table, pd.DataFrame(json.loads(listed)))

    (chosen,) = result.table[result.table.smallest].itertuples()
    assert result.models["smallest"] == f"runs:/{chosen.run_id}/model"
    codes = dimsweep.load_model(chosen.run_id).transform(X)
    monkeypatch.chdir(project.folder.parent)
    assert codes.shape == (len(X), chosen.k)
    np.testing.assert_array_equal(result.model.transform(X), codes)
    np.testing.assert_array_equal(result.transformer.transform(X), codes)
    assert make_pipeline(result.transformer, SVC()).fit(X, Y).score(X, Y) > 0.95
    assert set(result.load("smallest-features").transformer.get_feature_names_out()) <= set(X)
    with pytest.raises(InputError, match="has no smallest-supervised"):
        result.load("smallest-supervised")

    (line,) = [each for each in result.plot(Figure().subplots()).lines if each.get_label() == "pca"]
    rows = result.table[result.table.reducer == "pca"].sort_values("k")
    np.testing.assert_allclose(line.get_xydata(), rows[["k", "val/f1_macro"]])


def test_noise_gets_no_model_and_says_why(project):
    result = dimsweep.find(X, np.random.default_rng(0).permutation(Y), *QUICK, "reducer.k=2,4")
    assert "no better than guessing" in result._repr_html_()
    for name in ("model", "transformer"):
        with pytest.raises(InputError, match="recommends nothing"):
            getattr(result, name)
    assert len(result.load("best").predict(X)) == len(X)


def test_the_stored_code_repeats_the_sweep(project):
    names = {"X": X[::2], "y": Y[::2], "groups": np.arange(89) // 2, "test": (X[1::2], Y[1::2])}
    first = dimsweep.run_sweep(
        *(names["X"], names["y"], "reducer.k=2", "+note='a \"b\"'"),
        groups=names["groups"],
        test=names["test"],
        reducers={"mine": make_pipeline(PCA(whiten=True))},
    )
    (sweep,) = project.runs("sweep")
    code = sweep.data.tags["dimsweep.command"]
    assert re.findall(r"^#   (\w+):", code, re.M) == list(names)
    exec(code.replace("dimsweep.run_sweep(", "again = dimsweep.run_sweep("), names)
    assert list(names["again"].run_id) == list(first.run_id)
    assert len(project.runs()) == 2


def test_progress_shows_on_a_terminal_and_not_when_piped(project, capsys, monkeypatch):
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    dimsweep.run_sweep(X, Y, "reducer.k=2,3")
    piped = capsys.readouterr()
    assert piped.out == "" and "178 rows" in piped.err and "\r" not in piped.err
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    dimsweep.run_sweep(X, Y, "reducer.k=4,5")
    shown = capsys.readouterr().out
    assert "] 0/2" in shown and "] 2/2" in shown
    assert shown.split("\r")[-2].isspace()


def test_a_call_leaves_the_interpreter_as_it_was_and_draws_without_matplotlib(project):
    script = """
        import gc, sys, warnings
        import numpy as np

        def state():
            return gc.get_threshold(), sys.getswitchinterval(), [*sys.path], [*warnings.filters]

        X = np.random.default_rng(0).normal(size=(60, 4))
        sys.setswitchinterval(0.0031)
        before = state()
        import dimsweep

        result = dimsweep.find(X, X[:, 0] > 0, "reducer=pca")
        result.transformer.transform(X), result._repr_html_()
        assert state() == before
        assert "matplotlib" not in sys.modules
    """
    project.write("scripts/script.py", script)
    subprocess.run([sys.executable, "scripts/script.py"], check=True)


def test_the_example_notebook_runs_and_shows_its_answer(project, monkeypatch):
    for name in ("IPYTHONDIR", "JUPYTER_RUNTIME_DIR", "JUPYTER_DATA_DIR"):
        monkeypatch.setenv(name, str(project.folder / "jupyter"))
    notebook = nbformat.read(ROOT / "examples/find.ipynb", 4)
    NotebookClient(notebook, kernel_name="python3").execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    assert re.search(r"\[#+ *\] \d+/\d+", "".join(output.get("text", "") for output in outputs))
    shown = next(data for output in outputs if "text/html" in (data := output.get("data", {})))
    assert "<strong>Keep " in shown["text/html"] and "<table" in shown["text/html"]
    curve = b64decode(re.search(r'base64,([^"]+)', shown["text/html"])[1])
    assert Image.open(io.BytesIO(curve)).width > 600
    assert any("image/png" in output.get("data", {}) for output in outputs)
