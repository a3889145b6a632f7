import gzip

import numpy as np
import pandas as pd
import pytest

from dimsweep.data import memory
from dimsweep.data.files import load_file
from dimsweep.errors import InputError


def csv(frame, **options):
    return frame.to_csv(**{"index": False, "lineterminator": "\n"} | options)


def with_line(text, number, line):
    lines = text.splitlines()
    return "\n".join([*lines[:number], line, *lines[number:]])


SPELLINGS = {
    "tabs": lambda f: csv(f, sep="\t"),
    "bars": lambda f: csv(f, sep="|"),
    "runs of spaces": lambda f: csv(f, sep=" ").replace("\n", "  \n  "),
    "decimal commas": lambda f: csv(f, sep=";", decimal=","),
    "quoted decimal commas": lambda f: csv(f, decimal=","),
    "thousands": lambda f: csv(f.assign(mass=f.mass.map("{:,}".format))),
    "thousands with points": lambda f: csv(
        f.assign(mass=[f"{m:,}".replace(",", ".") for m in f.mass]), sep=";", decimal=","
    ),
    "byte-order mark": lambda f: "\ufeff" + csv(f),
    "windows line ends": lambda f: csv(f, lineterminator="\r\n"),
    "all quoted": lambda f: csv(f, quoting=1),
    "stray spaces": lambda f: csv(f).replace(",", " , ").replace("\n", " \n"),
    "title": lambda f: "Birds, by island\n\n" + csv(f),
    "padded titles": lambda f: "Birds,,,,\nYear,2024,,,\n,,,,\n" + csv(f),
    "comments": lambda f: "# By a, b, c, d, e\n# In 2024\n" + csv(f),
    "empty rows": lambda f: with_line(with_line(csv(f), 9, ",,,,"), 5, "  ") + "\n\n,,,,\n",
    "closing delimiter": lambda f: csv(f).replace("\n", ",\n"),
    "footnote": lambda f: csv(f) + "\nSource: a survey\n",
    "totals": lambda f: csv(f) + "Total,,270000,3.1,\n",
    "pandas index": lambda f: csv(f, index=True),
    "R row names": lambda f: csv(f, index=True).removeprefix(","),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("codes", [["01", "02", "10"], ["1.1", "1.10", "1.2"], ["007", "07", "7"]])
def test_labels_that_are_codes_keep_their_spelling(codes, spelling, birds, write):
    birds["label"] = np.repeat(codes, 20)
    if "comma" in spelling or "points" in spelling:
        birds["label"] = birds["label"].str.replace(".", ",")
    source = load_file(write(SPELLINGS[spelling](birds)))
    assert source.classes == codes
    assert source.labels.tolist() == [0] * 20 + [1] * 20 + [2] * 20


def test_a_code_is_noticed_far_down_and_in_any_column(birds, write):
    birds = pd.concat([birds] * 5).rename(columns={"label": "kind"})
    birds["kind"] = np.repeat(["1.2", "1.1", "1.10"], 100)
    birds = birds[["wing", "mass", "kind", "beak", "island"]]
    for label, options in (("kind", {}), (2, {"header": False}), (-3, {})):
        source = load_file(write(csv(birds, **options)), label=label)
        assert source.classes == ["1.1", "1.10", "1.2"]
        assert "'1.1' and '1.10' count as different" in source.summary


def test_amounts_and_features_are_numbers_however_they_are_written(birds, write):
    birds["label"] = np.repeat(["1", "1.0", "2", "2.50"], 15)
    birds.insert(0, "month", np.resize(["01", "02", "11"], 60))
    source = load_file(write(csv(birds)), categorical=["month"])
    assert source.classes == [1, 2, 2.5]
    assert source.schema.categories[0] == ["1", "11", "2"]


@pytest.mark.parametrize(
    ("training", "test", "classes"),
    [
        (["1.1", "1.10", "1.20"], ["1.10", "1.20"], ["1.1", "1.10", "1.20"]),
        (["1.1", "1.10", "2.0"], ["1.10", "2.0"], ["1.1", "1.10", "2.0"]),
        (["0.5", "1.0", "1.5"], ["1.00", "1.50"], [0.5, 1, 1.5]),
        (["1", "2", "3"], ["02", "03"], [1, 2, 3]),
        (["01", "02", "03"], ["2", "3"], ["01", "02", "03"]),
    ],
)
def test_test_rows_take_the_classes_of_the_training_rows(training, test, classes, birds, write):
    first, second = birds.assign(label=np.repeat(training, 20)), birds[20:].copy()
    second["label"] = np.repeat(test, 20)
    source = load_file(write(csv(first)), write(csv(second), "test.csv"))
    assert source.classes == classes
    assert source.labels[source.own_split["test"]].tolist() == [1] * 20 + [2] * 20


def test_a_test_row_without_a_label_is_not_given_the_class_unknown(birds, write):
    birds["label"] = birds.label.replace("tern", "unknown")
    test = birds[:3].assign(label=["gull", None, "unknown"])
    source = load_file(write(csv(birds)), write(csv(test), "test.csv"))
    assert source.labels[source.own_split["test"]].tolist() == [0, 2]


def test_two_words_for_nothing_are_not_taken_for_a_slip(birds, write):
    birds["label"] = np.repeat(["none", "unknown", "tern"], 20)
    assert "count as different" not in load_file(write(csv(birds))).summary


@pytest.mark.parametrize("gap", ["-nan", "NAN", "Inf"])
def test_a_label_that_is_not_a_finite_number_is_missing(gap, birds, write):
    source = load_file(write(csv(birds.assign(label=np.repeat(["1", "2", gap], 20)))))
    assert (source.classes, len(source.labels)) == ([1, 2], 40)


def test_a_clean_file_gives_its_values(birds, write):
    source = load_file(write(csv(birds)))
    island = birds.island.map({"far east": 0, "north": 1, "south": 2})
    np.testing.assert_array_equal(source.features, birds.assign(island=island).iloc[:, :4])
    assert [source.classes[number] for number in source.labels] == birds.label.tolist()
    assert source.summary == (
        "table.csv: 60 rows, 4 features, 3 classes, labels from label; text encoded in island"
    )


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_other_spellings_give_the_same_data(birds, write, spelling):
    clean = load_file(write(csv(birds), "clean.csv"))
    assert load_file(write(SPELLINGS[spelling](birds))).fingerprint == clean.fingerprint


def test_other_formats_give_the_same_data(birds, write, tmp_path):
    birds.loc[3, "wing"] = birds.loc[5, "island"] = None
    clean = load_file(write(csv(birds)))
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(csv(birds).encode()))
    birds.astype({"island": "category"}).to_parquet(tmp_path / "t.parquet")
    with pd.ExcelWriter(tmp_path / "t.xlsx", engine="openpyxl") as book:
        pd.DataFrame({"About": ["birds"]}).to_excel(book, sheet_name="Notes")
        birds.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
        book.sheets["Data"]["A1"] = "A title"
    for name in ("t.csv.gz", "t.parquet", "t.xlsx"):
        assert load_file(tmp_path / name).fingerprint == clean.fingerprint, name


@pytest.mark.parametrize("mark", ["", "NA", "?", " ? ", "n/a", "NULL", "-", "#DIV/0!", "inf"])
@pytest.mark.parametrize("header", [True, False])
def test_marks_for_missing_numbers(birds, write, mark, header):
    birds = birds.astype({"wing": object})
    birds.loc[0, "wing"] = mark
    source = load_file(write(csv(birds, header=header)), label=-1)
    np.testing.assert_array_equal(source.features[:, 0], [np.nan, *birds.wing[1:]])
    assert "1 missing value imputed" in source.summary


@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ","}])
def test_the_first_row_of_a_file_without_a_header_is_data(birds, write, options):
    source = load_file(write(csv(birds, header=False, **options)), label=-1)
    np.testing.assert_array_equal(source.features[:, 0], birds.wing)
    assert source.schema.columns is None


@pytest.mark.parametrize("header", [True, False])
def test_a_table_of_text_alone(birds, write, header):
    source = load_file(write(csv(birds[["island", "label"]], header=header)), label=-1)
    assert (len(source.labels), source.classes) == (60, ["gull", "skua", "tern"])


@pytest.mark.parametrize("names", [range(15), range(400, 430, 2)])
def test_a_header_of_numbers(write, names):
    values = np.random.default_rng(0).normal(size=(30, 15)).round(3)
    frame = pd.DataFrame(values, columns=list(names)).assign(kind=["a", "b"] * 15)
    np.testing.assert_array_equal(load_file(write(csv(frame))).features, values)


def test_any_class_name_survives(birds, write):
    names = ["T-shirt/top", "=1+1", "<b>", "$x$", "猫", "None", "Na", 'say "a, b"', "#1", "-"]
    assert load_file(write(csv(birds.assign(label=names * 6)))).classes == sorted(names)


@pytest.mark.parametrize("cell", ["12.5 mm", "oops", "$4"])
@pytest.mark.parametrize("row", [0, 150])
def test_a_numeric_column_never_becomes_text(birds, write, cell, row):
    birds = pd.concat([birds] * 3, ignore_index=True).astype({"beak": object})
    birds.loc[row, "beak"] = cell
    with pytest.raises(InputError, match=f"column 3 holds numbers, but row {row} "):
        load_file(write(csv(birds, header=False)), label=-1)


def test_an_ambiguous_comma_needs_a_setting(write):
    path = write("x\tlabel\n1,250\ta\n2,500\ta\n3,125\tb\n1,500\tb\n")
    with pytest.raises(InputError, match=r"1,250 may .* set data.decimal"):
        load_file(path)
    assert load_file(path, decimal="comma").features[0, 0] == 1.25
    assert load_file(path, decimal="point").features[0, 0] == 1250


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_need_a_setting(birds, write, encoding):
    path = write(csv(birds).replace("gull", "möwe"), encoding=encoding)
    with pytest.raises(InputError, match=r"data\.encoding"):
        load_file(path)
    assert "möwe" in load_file(path, encoding=encoding).classes


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("a,b,label\n", "no rows"),
        ("a,b,label\n1,2,x\n3,4,y\n5,6,x\n7,8\n", "has 2 cells where the others have 3"),
        ("a,a,label\n1,2,x\n3,4,y\n", "two columns are named 'a'"),
    ],
)
def test_broken_tables_are_refused(write, text, cause):
    with pytest.raises(InputError, match=cause):
        load_file(write(text))


@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz", "t.parquet", "t.xlsx"])
def test_too_large_a_table_is_refused(birds, tmp_path, monkeypatch, name):
    writer = {"t.parquet": birds.to_parquet, "t.xlsx": birds.to_excel}.get(name, birds.to_csv)
    writer(tmp_path / name)
    monkeypatch.setattr(memory, "free_bytes", lambda: 2000)
    with pytest.raises(InputError, match=r"the limit is the 0\.0 GB"):
        load_file(tmp_path / name)
