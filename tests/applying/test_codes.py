"""What `transform` writes, and the ways back from it."""

import io
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

import dimsweep


def printed(here, *arguments):
    return pd.read_csv(io.StringIO(here.run(*arguments).out))


def test_packed_codes_take_their_bytes_in_each_format(here, trained):
    model = trained("rounded")
    for name in ("codes.npy", "codes.parquet", "codes.csv"):
        assert "no smaller" not in here.run("transform", model, "rows.csv", "-o", name).err
    packed = np.load("codes.npy")
    assert packed.dtype == np.uint8 and packed.shape == (600, 3)  # six numbers of four bits
    assert Path("codes.npy").stat().st_size == 128 + 600 * 3
    assert parquet.read_schema("codes.parquet").field("code").type == pa.binary(3)
    assert Path("codes.parquet").stat().st_size < 1000 + 600 * 3
    assert b"".join(pd.read_parquet("codes.parquet").code) == packed.tobytes()
    texts = pd.read_csv("codes.csv", dtype=str).code
    assert bytes.fromhex("".join(texts.str.removeprefix("0x"))) == packed.tobytes()


@pytest.mark.parametrize("name", ["rounded", "pca"])
@pytest.mark.parametrize("suffix", [".npy", ".parquet", ".csv", ".tsv"])
def test_codes_turn_back_into_labels_rows_and_numbers(here, trained, in_batches, name, suffix):
    folder, rows = trained(name), np.load("rows.npy")
    model, copy = dimsweep.load_model(folder), f"copy{suffix}"
    here.run("transform", folder, "rows.npy", "-o", f"codes{suffix}")
    shutil.copy(f"codes{suffix}", copy)  # as on another machine
    hint = ["--from", "codes"] if (name, suffix) == ("pca", ".npy") else []
    for source in ([f"codes{suffix}"], [copy, *hint]):
        labels = printed(here, "predict", folder, *source, "--probabilities")
        assert labels.row.tolist() == list(range(600))
        assert labels.predicted.tolist() == model.predict(rows).tolist()
        assert labels.iloc[:, 2:].to_numpy() == pytest.approx(model.predict_proba(rows), abs=1e-5)
    rebuilt = printed(here, "transform", folder, f"codes{suffix}", "--reconstruct")
    assert rebuilt.iloc[:, 1:].to_numpy() == pytest.approx(model.reconstruct(rows), abs=1e-3)
    for source in (f"codes{suffix}", "rows.npy"):
        numbers = printed(here, "transform", folder, source, "--numbers")
        assert numbers.iloc[:, 1:].to_numpy() == pytest.approx(model.transform(rows), abs=1e-6)


def test_the_codes_of_another_model_are_refused(here, trained):
    mine, other = trained("pca"), shutil.copytree(trained("pca"), "other")
    run_id, description = dimsweep.load_model(mine).run_id, Path("other/MLmodel")
    description.write_text(description.read_text().replace(run_id, "f" * 32))
    here.run("transform", mine, "rows.csv", "-o", "codes.csv")
    here.run("transform", mine, "rows.csv", "-o", "codes.parquet")
    for name in ("codes.csv", shutil.copy("codes.parquet", "copy.parquet")):
        assert run_id in here.run("predict", other, name, status=2).err
        here.run("predict", other, name, "--anyway")


def test_bytes_that_could_be_rows_or_codes_are_not_guessed_at(here, trained):
    model = trained("bytes")
    np.save("bytes.npy", np.load("rows.npy").astype(np.uint8))
    assert "--from" in here.run("predict", model, "bytes.npy", status=2).err
    labels = here.run("predict", model, "bytes.npy", "--from", "rows").out
    assert labels == here.run("predict", model, "rows.csv").out


def test_chosen_features_keep_their_names_and_values(here, trained, table):
    model = trained("select")
    here.run("transform", model, "rows.csv", "-o", "few.csv")
    few = pd.read_csv("few.csv").drop(columns="row")
    assert few.shape == (600, 3) and (few == table[few.columns]).all(axis=None)
    few.iloc[:, ::-1].to_csv("measured.csv", index=False)
    labels = here.run("predict", model, "rows.csv").out
    for name in ("few.csv", "measured.csv"):
        assert here.run("predict", model, name).out == labels


def test_an_output_that_is_no_smaller_is_said_to_be(here, trained):
    said = here.run("transform", trained("none"), "rows.csv", "-o", "out.npy").err
    assert "does not compress" in said
    np.save("bytes.npy", np.load("rows.npy").astype(np.uint8))  # as large as three float32
    for output in ([], ["-o", "out.npy"]):
        assert "no smaller" in here.run("transform", trained("pca"), "bytes.npy", *output).err
    assert "smaller" not in here.run("transform", trained("pca"), "rows.npy", "-o", "out.npy").err


def test_an_earlier_model_writes_and_reads_codes(project, earlier):
    (model, rows), name = earlier, "models:/insects@best"
    project.run("transform", name, "table.csv", "-o", "codes.parquet")
    codes = pd.read_parquet("codes.parquet").iloc[:, 1:].to_numpy()
    assert codes.dtype == np.float32 and codes == pytest.approx(model.transform(rows), abs=1e-6)
    labels = printed(project, "predict", name, "codes.parquet").predicted
    assert labels.tolist() == model.predict(rows).tolist()
    rebuilt = printed(project, "transform", name, "codes.parquet", "--reconstruct").iloc[:, 1:]
    assert rebuilt.to_numpy() == pytest.approx(model.reconstruct(rows), abs=1e-4)
    assert (model.unpack(model.pack(rows)) == codes).all()
