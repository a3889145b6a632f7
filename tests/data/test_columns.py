import numpy as np
import pandas as pd
import pytest

from dimsweep.data.files import load_file
from dimsweep.errors import InputError

RNG = np.random.default_rng(1)


@pytest.fixture
def load(write):
    def load(frame, header=True, **settings):
        return load_file(write(frame.to_csv(index=False, header=header)), **settings)

    return load


def test_label_and_drop_take_names_or_positions(birds, load):
    by_name = load(birds, label="island", drop=["wing", "label"])
    assert by_name.fingerprint == load(birds, label=1, drop=[0, -1]).fingerprint
    assert by_name.schema.columns == ["mass", "beak"]
    assert by_name.classes == ["far east", "north", "south"]
    assert "dropped wing, label" in by_name.summary


def test_the_only_column_of_classes_is_the_label(birds, load):
    birds = birds.rename(columns={"label": "kind"})
    assert "labels from kind" in load(birds, drop="island").summary
    with pytest.raises(InputError, match=r"data\.label to one of the columns kind, island"):
        load(birds)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"label": "Lable"}, "did you mean 'label'"),
        ({"label": 5}, "position from 0 to 4"),
        ({"label": "wing"}, "is continuous"),
        ({"drop": ["label"], "label": -1}, "holds the label"),
        ({"group": "label", "label": -1}, "is the label"),
        ({"image_shape": [3, 3]}, "does not fit rows of 4"),
        ({"resize": [2, 2]}, "does not apply to a table"),
    ],
)
def test_wrong_settings_are_refused(birds, load, settings, cause):
    with pytest.raises(InputError, match=cause):
        load(birds, **settings)


def test_a_target_of_scattered_whole_numbers_is_continuous(load):
    frame = pd.DataFrame({"x": RNG.normal(size=400), "target": RNG.integers(25, 350, 400)})
    with pytest.raises(InputError, match="is continuous"):
        load(frame)


def test_a_dash_among_class_numbers_is_no_label(birds, load):
    assert load(birds.assign(label=["1", "2", "-"] * 20)).classes == [1, 2]
    assert load(birds.assign(label=["+", "-"] * 30)).classes == ["+", "-"]


def test_rows_without_a_label_are_counted(birds, load):
    birds.loc[[2, 7], "label"] = None
    source = load(birds)
    assert source.row_numbers.tolist() == [row for row in range(60) if row not in (2, 7)]
    np.testing.assert_array_equal(source.features[:, 0], birds.wing[source.row_numbers])
    assert "left out 2 rows without a label" in source.summary


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("n", np.arange(1, 61)),
        ("n", RNG.permutation(60)),
        ("n", np.arange(60, 0, -1)),
        ("id", np.sort(RNG.choice(10**6, 60, replace=False))),
        ("n", np.tile(np.arange(20), 3)),
        ("patient_id", RNG.integers(20, size=60)),
        ("file", [f"scan {row}.png" for row in range(60)]),
    ],
)
def test_an_id_is_dropped_and_reported(birds, load, name, values):
    frame = birds.assign(**{name: values})
    assert load(frame).fingerprint == load(birds).fingerprint
    assert f"dropped {name}, taken for an ID" in load(frame).summary
    assert name in load(frame, keep=[name]).schema.columns


def test_large_distinct_numbers_are_an_id_only_at_the_start_of_a_bare_table(birds, load):
    birds.insert(0, "income", RNG.integers(10**6, size=60))
    assert "check that income is not an ID" in load(birds).summary
    assert load(birds, header=False, label=-1).schema.skipped == [0, 5]


def test_numbers_can_be_declared_categories(birds, load):
    birds["doors"] = ["2", "3", "4", "5more"] * 15
    with pytest.raises(InputError, match=r"'5more'.*data\.categorical"):
        load(birds)
    assert load(birds, categorical=["doors"]).schema.categories[-1] == ["2", "3", "4", "5more"]


def test_likely_slips_are_pointed_out(birds, load):
    birds.loc[0, "label"] = "Gull"
    summary = load(birds).summary
    assert "only one row of the class Gull; 'Gull' and 'gull' count as different" in summary


def test_a_group_column_is_no_feature(birds, load):
    source = load(birds, group="island")
    assert source.schema.columns == ["wing", "mass", "beak"]
    np.testing.assert_array_equal(source.groups, pd.factorize(birds.island, sort=True)[0])


def test_a_second_file_holds_the_test_rows(birds, load, write):
    test = birds[::10].assign(island="new").iloc[:, ::-1]
    source = load(birds, test_path=write(test.to_csv(index=False), "test.csv"))
    assert source.own_split["test"].tolist() == list(range(60, 66))
    np.testing.assert_array_equal(source.features[60:], test[birds.columns[:4]].assign(island=-1))
    for broken, cause in [
        (test.drop(columns="mass"), "lacks the column 'mass'"),
        (test.drop(columns="label"), "has no labels"),
        (test.assign(label="auk"), "no training row .* 'auk'"),
    ]:
        with pytest.raises(InputError, match=cause):
            load(birds, test_path=write(broken.to_csv(index=False), "test.csv"))
