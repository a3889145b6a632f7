from threading import Barrier, get_ident

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from dimsweep.inference.step import BLOCK_CELLS, in_blocks
from dimsweep.inference.threads import in_threads, one_blas_thread


@pytest.fixture(autouse=True)
def three_cores():
    with threadpool_limits(3, "blas"):
        yield


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_it_maps_in_order_on_every_core_and_starts_no_threads_within_threads():
    all_three = Barrier(3, timeout=30)

    def work(item):
        all_three.wait()
        assert set(in_threads(lambda _: get_ident(), range(4))) == {get_ident()}
        return item, blas_threads()

    with one_blas_thread():
        assert in_threads(work, range(6)) == [(item, {1}) for item in range(6)]
    assert blas_threads() == {3}


@pytest.mark.parametrize("threads", [True, False])
def test_blocks_give_what_one_call_gives(threads):
    rows, callers = np.arange(70.0).reshape(35, 2), set()

    def total(block):
        callers.add(get_ident())
        return block.sum(axis=1)

    found = in_blocks(total, rows, BLOCK_CELLS // 4, threads=threads)
    np.testing.assert_array_equal(found, rows.sum(axis=1))
    assert (callers != {get_ident()}) == threads
