import numpy as np
import pytest
from scipy import sparse
from sklearn.cluster import KMeans

from dimsweep.reducers.quantising import fit_quantiser

BITS = [16, 8, 4, 2, 1]


def falling(rows=400, k=13, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, k)) / np.arange(1, k + 1) + 5


def error(quantiser, codes):
    return np.square(quantiser.round(codes) - codes).sum(axis=1).mean()


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize("bits", BITS)
def test_packed_codes_take_the_promised_bytes_and_come_back(bits, shared):
    quantiser, new = fit_quantiser(falling(), bits, shared=shared), falling(seed=1)
    packed, rounded = quantiser.pack(new), quantiser.round(new)
    assert (packed.dtype, packed.shape) == (np.uint8, (400, np.ceil(13 * bits / 8)))
    np.testing.assert_array_equal(quantiser.unpack(packed), rounded)
    np.testing.assert_array_equal(quantiser.round(rounded), rounded)
    assert shared or max(len(set(column)) for column in rounded.T) <= 2**bits


@pytest.mark.parametrize("bits", [1, 2, 4])
def test_levels_are_as_good_as_k_means(bits):
    rng = np.random.default_rng(0)
    half_blank = np.maximum(rng.normal(size=3000), 0)
    for column in (rng.normal(size=3000), rng.exponential(size=3000) + 1e6, half_blank):
        codes = column[:, None]
        best = KMeans(2**bits, n_init=3, random_state=0).fit(codes).inertia_ / len(codes)
        assert error(fit_quantiser(codes, bits, shared=False), codes) < 1.1 * best


def test_columns_of_few_values_are_kept_exactly():
    rng = np.random.default_rng(0)
    codes = np.column_stack([np.full(99, 7.0), rng.random(99) < 0.05, rng.integers(0, 3, 99)])
    np.testing.assert_allclose(
        fit_quantiser(codes, 2, shared=False).round(codes), codes, atol=1e-12
    )


@pytest.mark.parametrize("bits", [1, 2, 4])
def test_shared_bits_lose_less_of_new_rows(bits):
    even, shared = (fit_quantiser(falling(4000, 32), bits, shared=each) for each in (False, True))
    new = falling(1000, 32, seed=1)
    assert error(shared, new) < error(even, new) / 2


def test_standardised_codes_share_by_the_variance_that_they_had():
    codes = falling(k=32)
    scales = codes.std(axis=0)
    rounded = fit_quantiser(codes / scales, 1, shared=True, scales=scales).round(codes / scales)
    np.testing.assert_allclose(rounded * scales, fit_quantiser(codes, 1, shared=True).round(codes))


@pytest.mark.parametrize("bits", BITS)
def test_sparse_codes_stay_sparse(bits):
    codes = sparse.random_array((300, 40), density=0.1, format="csr", rng=0)
    codes.data[codes.indices < 5] -= 0.5
    quantiser = fit_quantiser(codes, bits, shared=False)
    rounded = quantiser.round(codes)
    assert rounded.nnz <= codes.nnz
    np.testing.assert_array_equal(rounded.toarray(), quantiser.unpack(quantiser.pack(codes)))
    assert np.square((rounded - codes).data).mean() < 0.5 / 4**bits


def test_with_many_rows_a_byte_follows_numbers_that_depend_on_each_other():
    angles = np.random.default_rng(0).uniform(0, 2 * np.pi, 7000)
    ring = np.column_stack([np.cos(angles), np.sin(angles)]) + 1e4
    apart, joint = (fit_quantiser(ring[:6000], 4, shared=each) for each in (False, True))
    new = ring[6000:]
    assert joint.pack(new).shape == (1000, 1)
    assert error(joint, new) < error(apart, new) / 10
    np.testing.assert_array_equal(joint.unpack(joint.pack(new)), joint.round(new))
    np.testing.assert_array_equal(joint.round(joint.round(new)), joint.round(new))


def test_eight_bits_leave_room_for_new_rows_beyond_a_small_training_set():
    rows = np.random.default_rng(0).normal(size=(2050, 8))
    quantiser, new = fit_quantiser(rows[:50], 8, shared=False), rows[50:]
    clipped = new.clip(rows[:50].min(axis=0), rows[:50].max(axis=0))
    assert np.std(quantiser.round(new) - new) < np.std(clipped - new) / 2
