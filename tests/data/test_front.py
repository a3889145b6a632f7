"""A model's front: narrowed to some features, and doubting input unlike its training rows."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import datasets

from dimsweep.data.arrays import from_arrays
from dimsweep.data.tables.preparation import fit_preparation
from dimsweep.inference.front import Front
from dimsweep.inference.linear import Identity, Scaling
from dimsweep.inference.profile import UnlikeTrainingWarning
from dimsweep.inference.step import load_step, save_step

DIGITS, Y = datasets.load_digits(return_X_y=True)
PIXELS = (DIGITS * 255 / 16).round()


def front_of(X, y):
    source = from_arrays(X, y)
    preparation = fit_preparation(source, np.arange(len(y)))
    steps = np.arange(1.0, preparation.width + 1)
    return Front(source.schema, preparation, Scaling(steps, 2 * steps))


@pytest.mark.parametrize("kept", [[5, 2, 3], [1], [4]])
def test_a_narrowed_front_needs_only_its_columns(birds, tmp_path, kept):
    birds.loc[3, "mass"] = None
    front = front_of(birds.iloc[:, :4], birds.label)
    whole = front.schema.to_matrix(birds)
    save_step(front.narrowed(kept), tmp_path)
    narrow = load_step(tmp_path)
    names = [front.preparation.names[feature] for feature in kept]
    assert narrow.preparation.names == names
    needed = birds[sorted({name.split("=")[0] for name in names})]
    for matrix in (whole, narrow.schema.to_matrix(needed), narrow.schema.to_matrix(birds)):
        np.testing.assert_array_equal(narrow.scale(matrix), front.scale(whole)[:, kept])


def test_a_narrowed_front_without_names_takes_either_width():
    front = front_of(PIXELS, Y)
    narrow = front.narrowed([40, 3, 21])
    numbered = pd.DataFrame(PIXELS)[[3, 21, 40]]
    for data in (PIXELS, PIXELS[:, [40, 3, 21]], numbered, sparse.csr_array(PIXELS)):
        scaled = narrow.scale(narrow.schema.to_matrix(data))
        np.testing.assert_array_equal(scaled, front.scale(PIXELS)[:, [40, 3, 21]])
    assert "fractions up to 1" in narrow.doubts(PIXELS / 255)


@pytest.mark.parametrize("name", ["digits", "iris", "wine", "breast_cancer"])
def test_ordinary_rows_raise_no_doubt(name):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    front, new = front_of(X[::2], y[::2]), X[1::2]
    batches = [new, *(new[y[1::2] == each] for each in set(y)), *new[:150, np.newaxis]]
    assert {front.doubts(batch) for batch in batches} == {None}


@pytest.mark.parametrize("rows", [1, 200])
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda X: X / 255, "another scale"),
        (lambda X: X * 257, "another scale"),
        (lambda X: np.where(np.arange(64) < 60, np.nan, X), "94% of its values are missing"),
    ],
)
def test_rows_unlike_the_training_rows_are_doubted(change, cause, rows):
    with pytest.warns(UnlikeTrainingWarning, match=cause):
        front_of(PIXELS, Y).encode(change(PIXELS[:rows]), Identity())


def test_one_row_is_enough_where_the_range_was_only_rounding(birds):
    table = birds.iloc[:, :4].assign(extra=1e-12 * (birds.index % 9 == 0))
    front = front_of(table, birds.label)
    assert "extra holds 0.4," in front.doubts(front.schema.to_matrix(table[:1].assign(extra=0.4)))


def test_one_column_in_other_units_is_named(birds):
    front = front_of(birds.iloc[:, :4], birds.label)
    for column, values in {"wing": birds.wing * 25.4, "beak": np.nan, "island": "NORTH"}.items():
        matrix = front.schema.to_matrix(birds.assign(**{column: values}))
        assert front.doubts(matrix).startswith(f"column {column} ")
    assert front.doubts(front.schema.to_matrix(pd.DataFrame(birds[:1]).assign(beak=None))) is None


def test_a_column_that_throws_the_scale_of_whole_rows_is_named():
    X = np.random.default_rng(0).normal(50, 10, (200, 8))
    front = front_of(X, np.arange(200) % 2)
    assert front.doubts(X * np.where(np.arange(8) == 3, 1000, 1)).startswith("column 3 ")


def test_many_rows_that_lie_wholly_beside_the_training_range_are_doubted():
    X = np.random.default_rng(0).normal(50, 10, (200, 8))
    front = front_of(X, np.arange(200) % 2)
    assert "outside their range" in front.doubts(-X)
    assert front.doubts(X + 20) is None


def test_inverted_pixels_are_doubted():
    assert front_of(PIXELS, Y).doubts(255 - PIXELS)


@pytest.mark.parametrize("named", [False, True])
def test_chosen_pixels_of_column_major_images_keep_their_place_in_the_input(named):
    X = np.random.default_rng(0).normal(size=(40, 6))
    data = pd.DataFrame(X).add_prefix("v") if named else X
    source = from_arrays(data, np.arange(40) % 2, image_shape=[2, 3], column_major=True)
    preparation = fit_preparation(source, np.arange(40))
    narrow = Front(source.schema, preparation, Identity()).narrowed([3, 1])
    schema = narrow.schema
    assert [schema.name_of(position)[-1] for position in schema.positions] == ["1", "2"]
    for given in (data, data[["v2", "v1"]] if named else X[:, [1, 2]]):
        np.testing.assert_allclose(narrow.scale(schema.to_matrix(given)), X[:, [1, 2]], 1e-6)
