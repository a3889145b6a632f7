"""The Python API's input, and new input for a fitted model."""

import numpy as np
import pandas as pd
import pytest

from dimsweep.data.arrays import from_arrays
from dimsweep.data.files import load_file
from dimsweep.data.tables.preparation import fit_preparation
from dimsweep.data.unseen import read_unseen
from dimsweep.errors import InputError
from dimsweep.inference.step import load_step, save_step

IMAGES = np.random.default_rng(0).integers(256, size=(20, 4, 3), dtype=np.uint8)
FLAT = IMAGES.reshape(20, 12)
Y = np.arange(20) % 2


def test_images_in_any_form_give_the_same_rows():
    source = from_arrays(IMAGES, Y)
    assert source.fingerprint == from_arrays(FLAT / 1, Y / 1, image_shape=[4, 3]).fingerprint
    named = pd.DataFrame(FLAT).add_prefix("p")
    for data in (IMAGES, IMAGES[..., None], FLAT.astype("f2"), FLAT.tolist(), named):
        np.testing.assert_array_equal(source.schema.to_matrix(data), FLAT)
    for single in (IMAGES[0], FLAT[0], FLAT[0].tolist(), named.iloc[0]):
        np.testing.assert_array_equal(source.schema.to_matrix(single), FLAT[:1])
    assert np.shares_memory(source.schema.to_matrix(FLAT), FLAT)
    for wrong, cause in [(FLAT[:, 1:], "takes 12 columns"), (IMAGES.mT, r"shape \(4, 3\)")]:
        with pytest.raises(ValueError, match=cause):
            source.schema.to_matrix(wrong)


@pytest.mark.parametrize("values", [[0, 255], [-1, 3], [0.5, np.nan], [0.1, 1], [2**24 + 1, 0]])
def test_narrowing_changes_no_value(values):
    rows = np.array([values] * 4)
    np.testing.assert_array_equal(from_arrays(rows, Y[:4]).features, rows)


@pytest.mark.parametrize("classes", [[False, True], [-1, 7], [0.5, 1.5], ["007", "7"], ["a", "b"]])
def test_classes_are_the_users_own(classes):
    found = from_arrays(FLAT, pd.Series(classes * 10)).classes
    assert (found, type(found[0])) == (classes, type(classes[0]))


def test_the_fingerprint_follows_the_content():
    changed = FLAT.copy()
    changed[-1, -1] ^= 1
    sources = [from_arrays(*pair) for pair in [(FLAT, Y), (changed, Y), (FLAT, 1 - Y), (IMAGES, Y)]]
    sources += [from_arrays(FLAT, Y + 1), from_arrays(FLAT, Y, groups=np.arange(20))]
    assert len({source.fingerprint for source in sources}) == 6


@pytest.mark.parametrize(
    ("X", "y", "cause"),
    [
        (FLAT, Y[1:], "one value for each of 20 rows"),
        (FLAT[:, 0], Y, r"\(rows, features\)"),
        (FLAT, np.zeros(20), "single value 0"),
        (FLAT, np.linspace(0, 1, 20), "continuous"),
        ([[1, 2], [3]], [0, 1], "differ in size"),
        (pd.DataFrame({"a": FLAT[:, 0], "b": Y}), pd.Series(Y, name="b"), "still holds the label"),
    ],
)
def test_unusable_arrays_are_refused(X, y, cause):
    with pytest.raises(InputError, match=cause):
        from_arrays(X, y)


def test_columns_are_matched_by_name(birds, tmp_path):
    source = from_arrays(birds.drop(columns="label"), birds.label)
    save_step(source.schema, tmp_path)
    schema = load_step(tmp_path)
    plain = birds.iloc[:, :4].to_numpy()
    forms = (birds.iloc[:, ::-1], birds.astype(str), birds.convert_dtypes(), plain, plain.tolist())
    for data in (*forms, birds.to_dict("list"), birds.to_dict("records")):
        np.testing.assert_array_equal(schema.to_matrix(data), source.features)
    with pytest.raises(ValueError, match="lacks the column 'mass'"):
        schema.to_matrix(birds.drop(columns="mass"))
    with pytest.raises(ValueError, match="column wing holds numbers, but row 0 has 'long'"):
        schema.to_matrix(birds.assign(wing="long"))


def test_preparation_learns_from_training_rows_only(tmp_path):
    frame = pd.DataFrame(
        {
            "size": [1.5, 2.5, 9.5, None, 500.5, 600.5],
            "colour": ["red", "blue", "red", None, "green", "green"],
            "age": [3, 4, 4, 8, 90, 90],
        }
    )
    source = from_arrays(frame, [0, 1] * 3)
    save_step(fit_preparation(source, np.arange(4)), tmp_path)
    preparation = load_step(tmp_path)
    assert (preparation.names, preparation.width) == (
        ["size", "age", "colour=(missing)", "colour=blue", "colour=red"],
        5,
    )
    assert preparation.encode(source.features[[1, 3, 4]]).tolist() == [
        [2.5, 4, 0, 1, 0],
        [2.5, 8, 1, 0, 0],
        [500.5, 90, 0, 0, 0],
    ]
    later = source.schema.to_matrix({"size": 7, "colour": "pink", "age": "?"})
    assert preparation.encode(later).tolist() == [[7, 4, 0, 0, 0]]


def test_complete_numbers_pass_through_untouched():
    preparation = fit_preparation(from_arrays(FLAT, Y), np.arange(20))
    for matrix in (FLAT, FLAT / 1):
        assert preparation.encode(matrix) is matrix
    assert preparation.names is None


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("without", [[], ["label"], ["label", "beak"]])
@pytest.mark.parametrize("rows", [1, 2, 60])
def test_new_tables_with_or_without_labels(birds, write, header, without, rows):
    source = load_file(write(birds.to_csv(index=False, header=header)), label=-1, drop=[3])
    text = birds[:rows].drop(columns=without).to_csv(index=False, header=header)
    unseen = read_unseen(write(text, "new.csv"), source.schema)
    np.testing.assert_array_equal(source.schema.to_matrix(unseen.data), source.features[:rows])
    assert unseen.names.tolist() == list(range(rows))
    if without:
        assert unseen.labels is None
    else:
        assert unseen.labels.tolist() == birds.label[:rows].tolist()


def test_no_new_row_is_dropped_for_its_gaps(birds, write):
    schema = load_file(write(birds.to_csv(index=False))).schema
    text = "wing,island,mass,beak,label\nNA,NA,NA,NA,NA\n1,north,2,3,\n4,south,5,6,tern\n"
    unseen = read_unseen(write(text, "new.csv"), schema)
    assert unseen.labels.tolist() == [None, None, "tern"]
    np.testing.assert_array_equal(schema.to_matrix(unseen.data)[:, 0], [np.nan, 1, 4])


def test_a_new_row_may_end_in_a_gap(write):
    schema = from_arrays(FLAT[:, :3], Y).schema
    unseen = read_unseen(write("5,1,\n"), schema)
    np.testing.assert_array_equal(schema.to_matrix(unseen.data), [[5, 1, np.nan]])


def test_a_model_of_images_takes_a_table_of_pixels(write):
    schema = from_arrays(IMAGES, Y).schema
    frame = pd.DataFrame(FLAT).add_prefix("pixel")
    frame.insert(0, "label", Y)
    unseen = read_unseen(write(frame.to_csv()), schema)
    np.testing.assert_array_equal(schema.to_matrix(unseen.data), FLAT)
    np.testing.assert_array_equal(unseen.labels, Y)
