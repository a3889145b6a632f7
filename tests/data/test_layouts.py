"""Labels in a second file, samples in columns, one-hot labels, patterns and columns of vectors."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from dimsweep.data.arrays import from_arrays
from dimsweep.data.files import load_file
from dimsweep.data.unseen import read_unseen
from dimsweep.errors import InputError

RNG = np.random.default_rng(0)
X = RNG.normal(size=(24, 40)).round(3)
Y = RNG.permutation(np.repeat(["ash", "elm", "oak"], 8))
NAMES = [f"s{row}" for row in range(24)]
WIDE = pd.DataFrame(X).add_prefix("gene")


@pytest.fixture
def save(write):
    return lambda frame, name="table.csv", **o: write(frame.to_csv(**{"index": False} | o), name)


def assert_holds(source, features=X, labels=Y):
    np.testing.assert_array_equal(source.features, features)
    assert [source.classes[number] for number in source.labels] == list(labels)


@pytest.mark.parametrize("header", [True, False])
def test_labels_by_position(save, tmp_path, header):
    labels = save(pd.DataFrame({"tree": Y}), "y.csv", header=header)
    np.save(tmp_path / "X.npy", X)
    np.save(tmp_path / "y.npy", Y)
    for path in (save(WIDE), tmp_path / "X.npy"):
        for labels_path in (labels, tmp_path / "y.npy"):
            assert_holds(load_file(path, labels_path=labels_path))
    with pytest.raises(InputError, match="23 rows but 24 labels"):
        load_file(save(WIDE[1:]), labels_path=labels)
    with pytest.raises(InputError, match=r"data\.labels_path"):
        load_file(save(WIDE))


@pytest.mark.parametrize("ids", [NAMES, np.arange(24) * 7 + 100])
@pytest.mark.parametrize("name", ["sample", "specimen_id"])
def test_labels_by_a_shared_id_although_both_files_count_their_rows(save, ids, name):
    listed = pd.DataFrame({name: ids, "tree": Y}).sample(frac=1, random_state=0, ignore_index=True)
    table = pd.concat([pd.DataFrame({"sample": ids, "id": ids}), WIDE], axis=1)
    table = table.drop(columns="id" if name == "sample" else "sample")
    source = load_file(save(table, index=True), labels_path=save(listed, "y.csv", index=True))
    assert_holds(source)
    assert f"joined on {name}" in source.summary


def test_ids_that_are_spelled_otherwise_are_never_matched_by_a_wrong_position(save):
    table = save(WIDE.assign(id=[f"s-{row}" for row in range(24)]))

    def labels(spelling, step):
        listed = pd.DataFrame({"sample": [*map(spelling.format, range(24))], "tree": Y})
        return save(listed[::step], "y.csv")

    assert_holds(load_file(table, labels_path=labels("S.{}", -1)))
    assert_holds(load_file(table, labels_path=labels("tree{:03}", 1)))
    with pytest.raises(InputError, match="another order and spelling, as tree000 for s-0"):
        load_file(table, labels_path=labels("tree{:03}", -1))


def test_one_file_of_labels_serves_groups_and_test_rows(save):
    table = WIDE.assign(sample=NAMES)
    listed = pd.DataFrame({"sample": NAMES, "label": Y, "plot": np.arange(24) // 3})[::-1]
    train, test = save(table[:18]), save(table[18:], "test.csv")
    source = load_file(train, test, save(listed, "y.csv"), group="plot")
    assert_holds(source)
    assert source.groups.tolist() == [row // 3 for row in range(24)]
    first, second = (save(pd.DataFrame({"y": y}), f"{len(y)}.csv") for y in (Y[:18], Y[18:]))
    assert_holds(load_file(train, test, first, second))
    with pytest.raises(InputError, match=r"data\.test_labels_path"):
        load_file(train, save(table[:18], "same.csv"), first)


def test_ids_that_disagree_are_refused(save):
    table = save(WIDE.assign(id=range(24)))
    with pytest.raises(InputError, match="lack the id 0"):
        load_file(table, labels_path=save(pd.DataFrame({"id": range(1, 25), "y": Y}), "y.csv"))
    twice = pd.DataFrame({"id": [*range(24), 3], "y": [*Y, "yew"]})
    with pytest.raises(InputError, match="id 3 has two labels"):
        load_file(table, labels_path=save(twice, "y.csv"))


def test_samples_in_columns_with_a_flag_beside_each(save):
    numbers = RNG.permutation(24) + 1
    genes = pd.DataFrame(np.tile(X.T, (2, 1)), [f"g{row}" for row in range(80)], numbers)
    for place in range(24, 0, -1):
        genes.insert(place, "call", ["A", "P"] * 40, allow_duplicates=True)
    path = save(genes.rename_axis("gene"), index=True)
    with pytest.raises(InputError, match=r"data\.transpose=true, and data\.labels_path"):
        load_file(path)
    listed = pd.DataFrame({"patient": [*numbers, 99], "tree": [*Y, "oak"]}).sort_values("patient")
    source = load_file(path, labels_path=save(listed, "y.csv"), transpose=True)
    assert_holds(source, np.tile(X, 2))
    unseen = read_unseen(path, source.schema)
    np.testing.assert_array_equal(source.schema.to_matrix(unseen.data), source.features)


def test_samples_in_columns_with_their_labels_in_a_row(save):
    table = WIDE.assign(label=Y).set_axis(NAMES)
    path = save(table.T, index=True)
    with pytest.raises(InputError, match=r"data\.transpose=true"):
        load_file(path)
    assert_holds(load_file(path, transpose=True))
    on_top = save(table.set_index("label").T.rename_axis("class"), index=True)
    assert_holds(load_file(on_top, transpose=True))
    assert_holds(from_arrays(WIDE.set_axis(NAMES).T, Y, transpose=True))
    assert_holds(from_arrays(X.T, Y, transpose=True))


@pytest.mark.parametrize("header", [True, False])
def test_one_hot_labels(save, header):
    path = save(pd.concat([WIDE, pd.get_dummies(Y, dtype=int)], axis=1), header=header)
    keys = ["ash", "elm", "oak"] if header else [40, 41, 42]
    for label in (None, -1):
        with pytest.raises(InputError, match=rf"data\.label=\[{','.join(map(str, keys))}\]"):
            load_file(path, label=label)
    source = load_file(path, label=keys)
    labels = Y if header else np.unique(Y, return_inverse=True)[1]
    assert_holds(source, labels=labels)
    assert read_unseen(path, source.schema).labels.tolist() == [str(each) for each in labels]
    assert_holds(from_arrays(X, pd.get_dummies(Y)))


def test_a_class_and_a_subject_inside_one_cell(save):
    path = save(WIDE.assign(file=[f"{y}_p{row // 4}_{row}.png" for row, y in enumerate(Y)]))
    source = load_file(path, label_pattern="^[a-z]+", group_pattern=r"_(p\d+)_")
    assert_holds(source)
    assert source.groups.tolist() == [row // 4 for row in range(24)]
    with pytest.raises(InputError, match=r"not found in '\w+_p0_0\.png'"):
        load_file(path, label="file", label_pattern="yew")


@pytest.mark.parametrize("form", ["arrays", "lists", "text", "numpy text", "parquet"])
def test_a_column_of_vectors_is_the_features(save, tmp_path, form):
    vectors = [*X[:3], None, X[4, :7], *X[5:]]
    table = pd.DataFrame({"name": NAMES, "year": 2020, "vector": vectors, "label": Y})
    if form in ("lists", "text"):
        table["vector"] = [None if each is None else each.tolist() for each in vectors]
    if form == "parquet":
        table.to_parquet(tmp_path / "t.parquet")
        source = load_file(tmp_path / "t.parquet")
    elif "text" in form:
        source = load_file(save(table))
    else:
        source = from_arrays(table.drop(columns="label"), Y)
    assert_holds(source, np.delete(X, [3, 4], axis=0), np.delete(Y, [3, 4]))
    assert "left out 2 rows (3, 4) whose vector is missing or not 40" in source.summary
    assert "without a label" not in source.summary
    for data in (table[5:], table.vector[5:], X[5:], {"vector": X[5:].tolist()}):
        np.testing.assert_array_equal(source.schema.to_matrix(data), X[5:])
    np.testing.assert_array_equal(source.schema.to_matrix(table.iloc[5]), X[5:6])
    with pytest.raises(ValueError, match=r"2 rows \(3, 4\)"):
        source.schema.to_matrix(table)


def test_the_vectors_must_be_plain_to_see(birds):
    table = pd.DataFrame({"title": list(X), "body": list(X[:, :9])})
    with pytest.raises(InputError, match=r"data\.features to one of title \(40 long\), body"):
        from_arrays(table, Y)
    assert_holds(from_arrays(table, Y, drop="title"), X[:, :9])
    others = birds.assign(box=[[1, 2]] * 60, bin=["[0, 5]", "[5, 9]"] * 30).drop(columns="label")
    assert from_arrays(others, birds.label).schema.columns == [*birds.columns[:4], "bin"]


def test_negative_numbers_in_brackets_are_no_vectors():
    with pytest.raises(InputError, match=r"holds numbers, but row 0 .*'\(1,000\)'"):
        from_arrays(WIDE.assign(debt=[f"({1000 + row:,})" for row in range(24)]), Y)


def test_a_series_without_a_name_as_labels(save):
    numbers = np.unique(Y, return_inverse=True)[1]
    labels = save(pd.Series(numbers), "y.csv", index=True)
    assert_holds(load_file(save(WIDE), labels_path=labels), labels=numbers)


def test_free_text_is_called_what_it_is(save, write):
    with pytest.raises(InputError, match="is free text, not a table"):
        load_file(write("".join(f"It is {'very ' * row}good.\n" for row in range(12)), "t.txt"))
    reviews = [f"I would give this {row} stars" for row in range(24)]
    with pytest.raises(InputError, match=r"review is free text.*embeddings"):
        load_file(save(pd.DataFrame({"review": reviews, "label": Y})))
    with pytest.raises(InputError, match="is free text"):
        from_arrays(reviews, Y)
    assert "review, which is free text" in from_arrays(WIDE.assign(review=reviews), Y).summary


def test_sparse_rows_stay_sparse():
    matrix = sparse.random_array((24, 10**6), density=1e-4, rng=0)
    source = from_arrays(matrix, Y, test=(matrix.tocsc()[:6] * 2, Y[:6]))
    assert (source.features[:24] != matrix).nnz == 0
    assert source.features.shape == (30, 10**6)
    assert sparse.issparse(source.schema.to_matrix(matrix))
    counts = sparse.csr_matrix(X.clip(0).round())
    prints = {from_arrays(rows, Y).fingerprint for rows in (counts, counts.tocoo().astype(int))}
    assert len(prints) == 1
    assert from_arrays(counts[::-1], Y).fingerprint not in prints
    named = WIDE.clip(0).astype(pd.SparseDtype(float, 0))
    source = from_arrays(named, Y)
    assert (source.schema.to_matrix(named.iloc[:, ::-1]) != source.features).nnz == 0
