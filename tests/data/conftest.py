import threading
import warnings
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def birds():
    """Sixty rows sorted by class, with decimals, whole numbers and text."""
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "wing": rng.normal(20, 3, 60).round(2),
            "island": rng.choice(["north", "south", "far east"], 60),
            "mass": rng.integers(30, 60, 60) * 100,
            "beak": rng.normal(0, 2, 60).round(1),
            "label": np.repeat(["gull", "skua", "tern"], 20),
        }
    )


@pytest.fixture
def write(tmp_path):
    def write(text, name="table.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DIMSWEEP_DATA_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A folder, and the loopback address that serves it."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (folder := tmp_path / "served").mkdir()
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield folder, f"http://127.0.0.1:{httpd.server_port}"
        httpd.shutdown()


@pytest.fixture
def write_h5ad(tmp_path):
    def write_h5ad(name, matrix, notes, genes=None, **parts):
        import anndata

        # anndata does not write the strings of pandas 3.
        quiet = warnings.catch_warnings(action="ignore")
        with quiet, pd.option_context("future.infer_string", False):
            cells = pd.DataFrame(notes, index=[f"cell{row}" for row in range(matrix.shape[0])])
            columns = None if genes is None else pd.DataFrame(index=genes)
            anndata.AnnData(matrix, cells, columns, **parts).write_h5ad(tmp_path / name)
        return tmp_path / name

    return write_h5ad
