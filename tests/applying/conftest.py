import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dimsweep
from dimsweep.cli.main import main

SETTINGS = {
    "none": ["reducer=none"],
    "bytes": ["reducer=none", "code_bits=8"],
    "select": ["reducer=select", "reducer.k=3"],
    "rounded": ["reducer.k=6", "code_bits=4"],
    "pca": ["reducer.k=3"],
}


@pytest.fixture(scope="session")
def table():
    """Whole numbers from 0 to 255 in twelve named columns, and three classes."""
    random = np.random.default_rng(0)
    classes = random.integers(3, size=600)
    values = random.normal(128, 25, (3, 12))[classes] + random.normal(0, 20, (600, 12))
    frame = pd.DataFrame(values.clip(0, 255).round(), columns=[f"band {n}" for n in range(12)])
    return frame.assign(label=np.array(["ash", "elm", "oak"])[classes])


@pytest.fixture(scope="session")
def trained(tmp_path_factory, empty_store, table):
    """A function from a name in SETTINGS to the folder of that model, which is fitted once."""
    folders = {}

    def folder_of(name):
        if name not in folders:
            home = tmp_path_factory.mktemp(name)
            shutil.copy(empty_store, home)
            table.to_csv(home / "table.csv", index=False)
            with pytest.MonkeyPatch.context() as patch:
                patch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{home}/mlflow.db")
                command = ["train", "data=file", f"data.path={home}/table.csv", *SETTINGS[name]]
                assert main(command) == 0
            (folders[name],) = (path.parent for path in home.rglob("MLmodel"))
        return folders[name]

    return folder_of


@pytest.fixture
def here(new_project, table, tmp_path, monkeypatch):
    """A folder without a store, that holds the table's rows in three formats."""
    monkeypatch.setenv("DIMSWEEP_DATA_DIR", str(tmp_path / "cache"))
    table.to_csv("rows.csv", index=False)
    table.to_parquet("rows.parquet", row_group_size=250)
    np.save("rows.npy", table.drop(columns="label").to_numpy())
    return new_project


@pytest.fixture
def in_batches(monkeypatch):
    """Parquet and .npy files are read 40 rows at a time."""
    monkeypatch.setattr("dimsweep.data.formats.stream.BLOCK_VALUES", 40 * 16)


@pytest.fixture
def earlier(project):
    """A model that release 0.1.0 stored, and the rows that it was fitted on."""
    shutil.unpack_archive(Path(__file__).parents[1] / "stored/format1.tar.xz", filter="data")
    return dimsweep.load_model("models:/insects@best"), pd.read_csv("table.csv")
