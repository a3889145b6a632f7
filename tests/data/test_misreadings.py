"""Tables that could give a wrong score without a word."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_iris, load_wine

from dimsweep.data.arrays import from_arrays
from dimsweep.data.files import load_file
from dimsweep.data.splits.split import split_rows
from dimsweep.data.tables.preparation import fit_preparation
from dimsweep.errors import InputError

FORMATS = ["csv", "parquet", "xlsx"]


def noise(rows, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, 3)).round(4)).add_prefix("f")


@pytest.fixture
def save(tmp_path):
    def save(frame, name="t.csv"):
        writers = {"csv": frame.to_csv, "parquet": frame.to_parquet, "xlsx": frame.to_excel}
        writers[name.split(".")[-1]](tmp_path / name, index=False)
        return tmp_path / name

    return save


def encoded(source):
    preparation = fit_preparation(source, np.arange(len(source.labels)))
    return pd.DataFrame(preparation.encode(source.features), columns=preparation.names)


@pytest.mark.parametrize("ending", FORMATS)
def test_the_region_na_is_no_other_region(save, ending):
    table = noise(60).assign(region=["NA", "EU", "EU", "AS"] * 15, label=[0, 1, 1] * 20)
    source = load_file(save(table, f"t.{ending}"))
    column = "region=NA" if ending == "parquet" else "region=(missing)"
    assert encoded(source)[column].tolist() == [1, 0, 0, 0] * 15
    np.testing.assert_array_equal(source.schema.to_matrix(table), source.features)


@pytest.mark.parametrize("others", [["AS", "EU"], ["1", "2"]])
def test_the_class_na_is_named_and_can_be_kept(save, others):
    table = noise(60).assign(label=[*others, "NA"] * 20)
    source = load_file(save(table))
    assert "left out 20 rows whose label is NA (data.missing=[] keeps them)" in source.summary
    assert "without a label" not in source.summary
    assert "data.missing=[]" in source.cautions[0]
    assert load_file(save(table), missing=[]).classes == [*others, "NA"]
    assert load_file(save(table, "t.parquet")).classes == [*others, "NA"]


def test_marks_of_the_users_own(save):
    table = noise(60).assign(pulse=[0, 61, -999] * 20, f0=["x", 1.5] * 30, label=[0, 1] * 30)
    source = load_file(save(table), missing=[0, -999, "x"])
    assert (len(source.labels), source.classes) == (60, [0, 1])
    np.testing.assert_array_equal(source.features[:, 3], [np.nan, 61, np.nan] * 20)
    np.testing.assert_array_equal(source.schema.to_matrix(table), source.features)


@pytest.mark.parametrize("step", [1, -1])
def test_a_table_sorted_by_whole_numbers_needs_a_setting(step):
    dose = np.sort(np.random.default_rng(0).choice(5000, 60, replace=False))[::step]
    table, y = noise(60).assign(dose=dose), dose > 2500
    with pytest.raises(InputError, match=r"data\.drop=\[dose\] or data\.keep=\[dose\]"):
        from_arrays(table, y)
    assert from_arrays(table, y, keep=["dose"]).schema.columns[-1] == "dose"
    assert from_arrays(table.to_numpy(), y, drop=[3]).features.shape == (60, 3)


@pytest.mark.parametrize(
    ("name", "spell"), [("molecule", "m{}".format), ("mouse", int), ("subject", int)]
)
def test_a_subject_needs_a_setting(name, spell):
    subject = np.arange(120) // 4
    table, y = noise(120).assign(**{name: [*map(spell, subject)]}), subject % 2
    with pytest.raises(InputError, match=rf"data\.group={name}.*data\.drop.*data\.keep"):
        from_arrays(table, y)
    assert len(set(from_arrays(table, y, group=name).units)) == 30
    assert name in from_arrays(table, y, keep=name).schema.columns
    for honest in (np.arange(120) % 2, np.arange(120) == 0):  # a town, with or without a rare class
        assert from_arrays(table.rename(columns={name: "town"}), honest).schema.width == 4


def test_a_subject_inside_an_id_is_pointed_out():
    table = noise(120).assign(name=[f"S{row // 4}_{row % 4}" for row in range(120)])
    y = np.arange(120) // 4 % 2
    assert "name seems to name 30 subjects" in from_arrays(table, y).cautions[0]
    assert len(set(from_arrays(table, y, group="name", group_pattern="(.+)[-_]").groups)) == 30


@pytest.mark.parametrize("width", [3, 300])
@pytest.mark.parametrize("form", ["numbers", "text", "blurred", "one-hot"])
def test_a_copy_of_the_label_is_named(form, width):
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=200)
    copies = {
        "numbers": {"code": 10 - y},
        "text": {"code": np.array(["x", "y", "z"])[y]},
        "blurred": {"code": y + rng.normal(0, 1e-3, 200)},
        "one-hot": {"code": y == 0, "code2": y == 2},
    }
    table = pd.DataFrame(rng.normal(size=(200, width))).add_prefix("f").assign(**copies[form])
    [caution] = from_arrays(table, y).cautions
    assert f" {', '.join(copies[form])} give" in caution


@pytest.mark.parametrize("load", [load_iris, load_wine, load_breast_cancer])
def test_strong_features_are_not_accused(load):
    X, y = load(return_X_y=True)
    assert from_arrays(X, y).cautions == from_arrays(X[y < 2], y[y < 2]).cautions == []


@pytest.mark.parametrize("ending", FORMATS)
@pytest.mark.parametrize("hours", [0, 6])
def test_dates_are_left_out_or_counted_in_days(save, ending, hours):
    days = 18_000 + np.arange(60) % 5 + hours / 24
    table = noise(60).assign(seen=pd.Timestamp(0) + pd.to_timedelta(days, "D"), label=[0, 1] * 30)
    path = save(table, f"t.{ending}")
    assert load_file(path).schema.columns == ["f0", "f1", "f2"]
    assert "dropped seen, which holds dates" in load_file(path).summary
    np.testing.assert_allclose(load_file(path, keep="seen").features[:, 3], days, rtol=1e-12)


def test_dates_that_could_be_read_two_ways(save):
    path = save(noise(60).assign(seen=["01/02/2024", "03/02/2024"] * 30, label=[0, 1, 1] * 20))
    assert load_file(path).schema.width == 3
    with pytest.raises(InputError, match="'01/02/2024': write it as 2024-01-31"):
        load_file(path, keep="seen")


def test_subjects_in_both_files_are_named(save):
    table = noise(80).assign(patient=[f"p{row // 4}" for row in range(80)], label=[0, 1] * 40)
    with pytest.raises(InputError, match=r"share 2 groups \(p13, p14\)"):
        load_file(save(table[:60]), save(table[52:], "test.csv"), group="patient")
    source = load_file(save(table[:60]), save(table[60:], "test.csv"), group="patient")
    assert len(set(source.units[source.own_split["test"]])) == 5
    X, y, groups = noise(80).to_numpy(), table.label.to_numpy(), table.patient.to_numpy()
    with pytest.raises(InputError, match="share 1 group"):
        from_arrays(X[:58], y[:58], groups=groups[:58], test=(X[58:], y[58:], groups[58:]))


@pytest.mark.parametrize("grouped", [False, True])
def test_a_spread_of_rounding_errors_is_not_blown_up(grouped):
    dust = np.concatenate([1e-12 * (np.arange(80) % 9 == 0), np.linspace(0.1, 1, 20)])
    X, y = noise(100).assign(extra=dust), np.arange(100) % 2
    if grouped:
        source = from_arrays(X, y, groups=np.arange(100) // 20)
    else:
        source = from_arrays(X[:80], y[:80], test=(X[80:], y[80:]))
    with pytest.raises(InputError, match="column extra varies by only 1e-12"):
        split_rows(source, validation=0.1, test=0, seed=0, folds=5)


def random_table(rng, rows=72):
    """A label, and columns of every kind that a rule could mistake."""
    columns = {
        "weight": rng.normal(size=rows).round(3),
        "count": rng.integers(5, size=rows),
        "income": rng.choice(10**5, rows, replace=False),
        "mostly whole": np.where(np.arange(rows) == 9, 0.5, rng.integers(50, size=rows)),
        "colour": rng.choice(["red", "blue", None], rows),
        "flag": rng.random(rows) < 0.5,
        "seen": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(9, size=rows), "D"),
        "n": rng.permutation(rows),
        "file": [f"scan{row}.png" for row in range(rows)],
    }
    chosen = ["weight", *rng.choice([*columns][1:], 5, replace=False)]
    return pd.DataFrame({name: columns[name] for name in chosen}).assign(
        label=rng.choice(["a", "b", "c"], rows)
    )


@pytest.mark.parametrize("seed", range(5))
def test_neither_order_nor_format_changes_the_features(save, seed):
    rng = np.random.default_rng(seed)
    table = random_table(rng)
    plain = load_file(save(table))
    for ending in ("parquet", "xlsx"):
        assert load_file(save(table, f"t.{ending}")).fingerprint == plain.fingerprint
    expected = encoded(plain).assign(label=plain.labels).sort_index(axis=1)
    for key in table:
        changed = table.sort_values(key, ascending=bool(seed % 2))[rng.permutation(table.columns)]
        if key == "income":
            with pytest.raises(InputError, match="sorted by column income"):
                load_file(save(changed))
        source = load_file(save(changed), keep=[key] if key == "income" else [])
        found = encoded(source).assign(label=source.labels).set_axis(changed.index)
        pd.testing.assert_frame_equal(found.sort_index().sort_index(axis=1), expected)
