import numpy as np
import pytest
from scipy.sparse import csr_array

from dimsweep.data.arrays import from_arrays
from dimsweep.data.matrix import row_hashes
from dimsweep.data.splits.split import merged, split_rows
from dimsweep.errors import InputError


def make(sizes, **options):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    return from_arrays(np.random.default_rng(0).normal(size=(len(labels), 3)), labels, **options)


def cut(source, **settings):
    splits = split_rows(source, **{"validation": 0.1, "test": 0.2, "seed": 0} | settings)
    for split in splits:
        assert sorted(np.concatenate(sides(split))) == list(range(len(source.labels)))
        assert all((np.diff(side) > 0).all() for side in sides(split))
        assert len(set(source.labels[split.train])) == len(source.classes)
        assert len(split.validation)
    return splits


def sides(split):
    return split.train, split.validation, split.test


def assert_apart(split, keys):
    on_side = [set(keys[side].tolist()) for side in sides(split)]
    assert sum(map(len, on_side)) == len(set(keys.tolist()))


def test_each_class_is_cut_in_proportion():
    source = make([500, 100, 50])
    [split] = cut(source)
    sizes = [np.bincount(source.labels[side]).tolist() for side in sides(split)]
    assert sizes == [[360, 72, 36], [40, 8, 4], [100, 20, 10]]


def test_the_seed_alone_draws_the_split():
    first, again, other = (cut(make([50, 50]), seed=seed)[0] for seed in (0, 0, 1))
    assert first.fingerprint == again.fingerprint != other.fingerprint
    assert first.test.tolist() == again.test.tolist() != other.test.tolist()


@pytest.mark.parametrize("sizes", [[2] * 30, [3] * 30, [1, 2, 3, 40], [2, 2]])
@pytest.mark.parametrize("test", [0.2, 0.692])
def test_tiny_classes(sizes, test):
    [split] = cut(make(sizes), test=test)
    most = sum(sizes) - len(sizes) - 1  # training keeps a row of each class, and one validates
    assert len(split.test) >= 1
    assert abs(len(split.test) - min(test * sum(sizes), most)) < 1


@pytest.mark.parametrize("folds", [None, 3])
@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("grouped", [True, False])
def test_copies_and_groups_stay_on_one_side(seed, folds, grouped):
    rng = np.random.default_rng(seed)
    original = np.concatenate([np.arange(290), rng.integers(290, size=10)])
    groups = rng.integers(60, size=300)
    rows = rng.normal(size=(290, 4))[original]
    source = from_arrays(rows, rng.integers(4, size=300), groups=groups if grouped else None)
    for split in cut(source, seed=seed, folds=folds):
        assert_apart(split, groups if grouped else original)
        assert len(split.test) == pytest.approx(60, abs=8)


def test_a_large_block_of_identical_rows_does_not_swamp_the_test_set():
    rows = np.random.default_rng(0).normal(size=(200, 2))
    rows[:70] = 0
    source = from_arrays(rows, np.arange(200) // 100)
    assert {len(cut(source, seed=seed)[0].test) for seed in range(20)} == {40}


def test_equal_rows_hash_alike_and_others_do_not():
    bits = (np.arange(2**14)[:, None] >> np.arange(14)) & 1
    for dtype in (np.uint8, np.float32, np.float64):
        assert len(set(row_hashes(bits.astype(dtype)))) == 2**14
    assert len(set(row_hashes(np.array([[0.0, np.nan], [-0.0, -np.nan]])))) == 1


def test_folds_share_the_test_rows_and_cover_the_rest():
    source = make([50, 25, 1])
    splits = cut(source, folds=4)
    assert {tuple(split.test) for split in splits} == {tuple(cut(source)[0].test)}
    validated = np.concatenate([split.validation for split in splits])
    assert sorted([*validated, *splits[0].test]) == list(range(75))
    assert {tuple(np.bincount(source.labels[s.validation])) for s in splits} == {(10, 5)}


def test_a_datasets_own_rows_win():
    source = make([50, 50], test=(np.eye(3), [0, 1, 1]))
    [split] = cut(source, test=0.5)
    assert (split.test.tolist(), len(split.validation)) == ([100, 101, 102], 10)
    source.own_split["validation"] = np.array([0, 99])
    assert cut(source)[0].validation.tolist() == [0, 99]
    assert sum(len(split.validation) for split in cut(source, folds=5)) == 100


def test_merged_and_no_test_rows():
    [split] = cut(make([20, 20]), test=0)
    final = merged(split)
    assert (final.train.tolist(), len(final.validation), len(final.test)) == ([*range(40)], 0, 0)
    assert final.fingerprint != split.fingerprint


@pytest.mark.parametrize(
    "settings",
    [{"validation": 0}, {"validation": 10}, {"test": 1}, {"test": -0.1}, {"seed": -1}]
    + [{"folds": folds} for folds in (0, 1, 500)],
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(InputError, match=f"data.{next(iter(settings))}"):
        cut(make([20, 20]), **settings)


def test_one_group_per_class_cannot_be_split():
    with pytest.raises(InputError, match="too few groups"):
        cut(make([20, 20], groups=np.arange(40) // 20))


def answers(rng, rows, questions, together):
    """Yes or no, with `together` the weight of a leaning that all of one person's answers share."""
    return together * rng.normal(size=(rows, 1)) + rng.normal(size=(rows, questions)) > 0


@pytest.mark.parametrize(("questions", "together"), [(1, 0), (3, 0), (8, 0), (14, 2)])
def test_rows_that_agree_by_chance_are_ordinary_rows(questions, together):
    rng = np.random.default_rng(0)
    rows = answers(rng, 2000, questions, together)
    source = from_arrays(rows, rng.integers(2, size=2000))
    assert source.units is None or len(set(source.units)) > 1900
    [split] = cut(source)
    assert rows[split.test].all(axis=1).mean() == pytest.approx(rows.all(axis=1).mean(), abs=0.06)


@pytest.mark.parametrize("kind", ["measurements", "answers", "wide", "sparse"])
def test_true_copies_count_once(kind):
    rng = np.random.default_rng(0)
    distinct = {
        "measurements": rng.normal(size=(200, 4)).round(2),
        "answers": np.unique(answers(rng, 300, 10, 0), axis=0)[:200],
    }.get(kind, rng.poisson(0.2, (200, 100)))
    original = rng.permutation(np.repeat(np.arange(200), 3))
    rows = csr_array(distinct[original]) if kind == "sparse" else distinct[original]
    source = from_arrays(rows, original % 2)
    assert len(set(source.units)) == len(set(zip(source.units, original, strict=True))) == 200


def test_groups_outrank_equal_rows():
    rows, day = np.random.default_rng(0).normal(size=(70, 3)), np.arange(70) // 10
    rows[[0, 10, 20, 30]] = 0
    splits = cut(from_arrays(rows, np.arange(70) % 2, groups=day), test=0, folds=7)
    assert sorted(day[split.validation].tolist() for split in splits) == [
        [d] * 10 for d in range(7)
    ]


@pytest.mark.parametrize("seed", range(5))
def test_uneven_groups_give_even_folds(seed):
    groups = np.repeat(np.arange(30), [40, 35, 30, 20, 20] + [5] * 15 + [1] * 10)
    labels = np.random.default_rng(seed).integers(3, size=30)[groups]
    source = from_arrays(np.arange(len(groups))[:, None] / 7, labels, groups=groups)
    splits = cut(source, test=0, folds=5, seed=seed)
    held_out = np.concatenate([split.validation for split in splits])
    assert sorted(held_out) == list(range(230))
    assert all(36 <= len(split.validation) <= 56 for split in splits)


def test_leaving_one_out_spares_a_class_of_one_row():
    splits = cut(make([6, 2, 1]), test=0, folds=9)
    assert sorted(split.validation.tolist() for split in splits) == [[row] for row in range(8)]


def test_there_are_no_more_folds_than_groups():
    source = make([12, 12], groups=np.arange(24) % 3)
    assert len(cut(source, test=0, folds=3)) == 3
    with pytest.raises(InputError, match="more than the 3 groups"):
        cut(source, test=0, folds=5)
