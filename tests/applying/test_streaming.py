"""predict and transform in batches, on parts, and beside files of the user's."""

import io
import os
import signal
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import dimsweep
from harness import wait_for

READERS = {
    "out.csv": pd.read_csv,
    "out.tsv": lambda name: pd.read_csv(name, sep="\t"),
    "out.parquet": pd.read_parquet,
}


def by_mlflow(folder, rows, method="predict"):
    import mlflow.pyfunc

    return mlflow.pyfunc.load_model(str(folder)).predict(rows, params={"method": method})


def leftovers():
    return [path.name for path in Path().glob(".*")]


@pytest.mark.parametrize("source", ["rows.csv", "rows.parquet", "rows.npy"])
def test_batches_give_what_the_model_gives_for_all_rows(here, trained, table, in_batches, source):
    model, rows = trained("pca"), table.drop(columns="label")
    codes, labels = by_mlflow(model, rows, "transform"), by_mlflow(model, rows)
    for name, read in READERS.items():
        here.run("transform", model, source, "-o", name)
        assert read(name).row.tolist() == list(range(600))
        assert read(name).iloc[:, 1:].to_numpy() == pytest.approx(codes, abs=1e-6)
    assert set(pd.read_parquet("out.parquet").dtypes[1:]) == {np.dtype("float32")}
    here.run("transform", model, source, "-o", "out.npy")
    assert np.load("out.npy").dtype == np.float32
    assert np.load("out.npy") == pytest.approx(codes, abs=1e-6)
    here.run("predict", model, source, "-o", "out.npy")
    assert np.load("out.npy").ravel().tolist() == labels.tolist()
    printed = here.run("predict", model, source)
    assert pd.read_csv(io.StringIO(printed.out)).predicted.tolist() == labels.tolist()
    if source != "rows.npy":
        assert f"{sum(labels == table.label)} of 600 predictions match" in printed.err


def test_gaps_and_sparse_rows_are_read_as_the_model_reads_them(here, trained, table):
    model, rows = trained("pca"), np.load("rows.npy")
    rows[::7, 2], rows[5, 0] = np.nan, np.inf
    np.save("gaps.npy", rows)
    here.run("transform", model, "gaps.npy", "-o", "out.npy")
    assert np.load("out.npy") == pytest.approx(by_mlflow(model, rows, "transform"), abs=1e-6)
    sparse.save_npz("sparse.npz", sparse.csr_array(np.load("rows.npy")))
    here.run("predict", model, "sparse.npz", "-o", "out.npy")
    assert np.load("out.npy").ravel().tolist() == by_mlflow(model, np.load("rows.npy")).tolist()


def test_ten_times_the_rows_take_the_same_memory(here, trained, monkeypatch):
    monkeypatch.setattr("dimsweep.data.formats.stream.BLOCK_VALUES", 3000 * 16)
    model, peaks = trained("pca"), []
    for copies in (1, 30, 300):  # the first only imports
        np.save("many.npy", np.tile(np.load("rows.npy"), (copies, 1)))
        tracemalloc.start()
        here.run("transform", model, "many.npy", "-o", "out.npy")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert len(np.load("out.npy")) == 180_000
    assert peaks[2] < 1.5 * peaks[1]


def test_a_late_fault_leaves_no_output_anywhere(here, trained, table, in_batches):
    model, spoilt = trained("pca"), table.astype({"band 3": str})
    spoilt.loc[590, "band 3"] = "broken"
    spoilt.to_parquet("spoilt.parquet")
    here.run("predict", model, "rows.csv", "-o", "out.csv")
    before = Path("out.csv").read_bytes()
    for output in ([], ["-o", "out.csv"], ["-o", "new.npy"]):
        printed = here.run("predict", model, "spoilt.parquet", *output, status=2)
        assert "row 30 has 'broken' (counting from row 560)" in printed.err
        assert not printed.out
    assert Path("out.csv").read_bytes() == before
    assert not Path("new.npy").exists() and not leftovers()


def test_a_real_process_shows_a_bar_needs_no_mlflow_and_clears_up(here, trained):
    pty = pytest.importorskip("pty")
    home = next(folder for folder in trained("pca").parents if (folder / "mlflow.db").exists())
    environment = os.environ | {
        "MLFLOW_TRACKING_URI": f"sqlite:///{home}/mlflow.db",
        "TERM": "xterm",
    }
    program = (
        "import sys; from dimsweep.cli.main import main; main(sys.argv[1:]); print(*sys.modules)"
    )
    command = [sys.executable, "-c", program, "transform", "best", "rows.npy", "-o", "out.npy"]
    screen, terminal = pty.openpty()
    imported = subprocess.check_output(command, stderr=terminal, env=environment, text=True)
    os.close(terminal)
    assert "100%" in os.read(screen, 10_000).decode()
    os.close(screen)
    assert not {"mlflow", "sklearn", "torch"} & set(imported.split())

    np.save("many.npy", np.tile(np.load("rows.npy"), (2000, 1)).astype(np.uint8))
    process = here.start("transform", trained("pca"), "many.npy", "--reconstruct", "-o", "big.csv")
    wait_for(leftovers)
    process.terminate()
    here.finish(process, status=128 + signal.SIGTERM)
    assert not Path("big.csv").exists() and not leftovers()


def test_input_unlike_the_training_rows_stops_the_command(here, trained, in_batches):
    model, rows = trained("pca"), np.load("rows.npy")
    np.save("scaled.npy", rows / 255)
    for command in ("predict", "transform"):
        stopped = here.run(command, model, "scaled.npy", "-o", "out.csv", status=2).err
        assert "another scale" in stopped and "--anyway" in stopped
        assert not Path("out.csv").exists()
    assert "another scale" in here.run("predict", model, "scaled.npy", "--anyway").err
    np.save("half.npy", np.vstack([rows, rows / 255]))
    assert "from row 600 on" in here.run("predict", model, "half.npy", status=2).err
    np.save("tail.npy", np.vstack([rows, rows[:20] / 255]))
    assert "about 20 rows, from row 600 on" in here.run("predict", model, "tail.npy").err
    np.save("sorted.npy", rows[np.argsort(rows[:, 0])])
    assert "unlike" not in here.run("predict", model, "sorted.npy").err
    with pytest.warns(UserWarning, match="another scale"):
        dimsweep.load_model(model).predict(rows / 255)


def test_only_a_file_that_dimsweep_left_is_replaced_unasked(here, trained):
    command, output = ("predict", trained("pca"), "rows.npy", "-o"), Path("out.csv")
    before = Path("rows.csv").read_bytes()
    assert "--force" in here.run(*command, "rows.csv", status=2).err
    assert Path("rows.csv").read_bytes() == before
    for _ in range(2):
        here.run(*command, output)
    written = output.stat()
    output.write_bytes(output.read_bytes().replace(b"oak", b"elm", 1))
    os.utime(output, ns=(written.st_atime_ns, written.st_mtime_ns))
    assert "--force" in here.run(*command, output, status=2).err
    here.run(*command, output, "--force")
    here.run(*command, output)
    assert "is the input" in here.run(*command, "rows.npy", "--force", status=2).err


def test_a_report_and_its_figures_spare_the_files_of_the_user(here, trained, monkeypatch):
    home = next(folder for folder in trained("pca").parents if (folder / "mlflow.db").exists())
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{home}/mlflow.db")
    page = here.write("report.html", "mine")
    assert "--force" in here.run("report", status=2).err
    assert page.read_text() == "mine"
    here.run("report", "--force", "--figures", "figures")
    figure = min(Path("figures").iterdir())
    figure.write_text("mine")
    assert figure.name in here.run("report", "--figures", "figures", status=2).err
    assert figure.read_text() == "mine"


@pytest.fixture
def parts(here, table):
    table.to_parquet("parts", partition_cols=["label"], index=False)
    return sorted(path.relative_to("parts") for path in Path("parts").rglob("*.parquet"))


def test_workers_write_a_file_for_each_part(here, trained, parts):
    model = trained("pca")
    here.run("transform", model, "parts", "-o", "whole.parquet")
    here.run("transform", model, "parts", "-o", "codes", "workers=2")
    assert sorted(p.relative_to("codes") for p in Path("codes").rglob("*.parquet")) == parts
    joined = pd.concat([pd.read_parquet("codes" / part) for part in parts], ignore_index=True)
    pd.testing.assert_frame_equal(joined, pd.read_parquet("whole.parquet"))
    assert here.run("predict", model, "codes").out == here.run("predict", model, "parts").out


def test_a_folder_of_outputs_is_whole_and_spares_other_files(here, trained, parts, table):
    command = ("predict", trained("pca"), "parts", "-o", "labels/")
    assert "of 600 predictions match" in here.run(*command).err
    ("parts" / parts[0]).unlink()
    mine = here.write("labels/notes.txt", "mine")
    assert "notes.txt" in here.run(*command, status=2).err
    here.run(*command, "--force")
    assert sorted(p.relative_to("labels") for p in Path("labels").rglob("*.parquet")) == parts[1:]
    assert mine.read_text() == "mine"
    table.drop(columns="band 3").to_parquet("parts/z.parquet")
    assert "'band 3'" in here.run(*command[:-1], "other/", status=2).err
    assert not Path("other").exists() and not leftovers()
    assert "part of" in here.run(*command[:-1], "parts/labels/", status=2).err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["rows.csv", "workers=2", "-o", "out"], "is not one"),
        (["parts", "workers=2"], "--output"),
        (["parts", "workers=two"], "whole number"),
        (["parts", "workers=2", "cluster=x"], "not both"),
        (["rows.csv", "out.csv"], "--output"),
        (["rows.csv", "-o", "out.npz"], "dense"),
    ],
)
def test_mistaken_words_are_named(here, trained, parts, words, message):
    assert message in here.run("transform", trained("pca"), *words, status=2).err
