import numpy as np
import scipy.sparse

from dimsweep.data.matrix import count_missing, joined, narrowed, row_hashes

DENSE = np.array([[0, 2, 0], [0, 0, 0], [2, 0, 0], [0, 2, 0], [np.inf, 0, 1], [0, 0, 0]])


def test_sparse_passes_agree_with_dense_ones():
    sparse, dense = narrowed(scipy.sparse.coo_matrix(DENSE)), narrowed(DENSE)
    assert isinstance(sparse, scipy.sparse.csr_array) and sparse.dtype == dense.dtype
    np.testing.assert_array_equal(sparse.toarray(), dense)
    assert count_missing(sparse).tolist() == count_missing(dense).tolist() == [1, 0, 0]
    ours, theirs = row_hashes(sparse), row_hashes(dense)
    np.testing.assert_array_equal(ours == ours[:, None], theirs == theirs[:, None])
    np.testing.assert_array_equal(joined([sparse, dense]).toarray(), np.vstack([dense, dense]))


def test_stored_zeros_and_repeats_go_without_touching_the_input():
    given = scipy.sparse.csr_array(([1.0, 0.0, 1.0], [1, 0, 1], [0, 3]), shape=(1, 2))
    clean = narrowed(given)
    assert (clean.data.tolist(), clean.indices.tolist(), clean.dtype) == ([2], [1], np.uint8)
    assert given.data.tolist() == [1, 0, 1]
    assert narrowed(scipy.sparse.csr_array((2, 3))).shape == (2, 3)
