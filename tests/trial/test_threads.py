import subprocess
import sys
from threading import Barrier, Event, Thread, get_ident

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from dimsweep.inference.blocks import BLOCK_CELLS, in_blocks
from dimsweep.inference.threads import in_threads, one_blas_thread


@pytest.fixture(autouse=True)
def three_cores():
    # From a thread that ends, since threadpoolctl lets only one living thread set the limit.
    def set_limits(limits):
        (thread := Thread(target=threadpool_limits, args=(limits, "blas"))).start()
        thread.join()

    before = max(blas_threads())
    set_limits(3)
    yield
    set_limits(before)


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


def test_limits_that_overlap_leave_blas_as_it_was():
    entered, leave = Event(), Event()

    def hold():
        with one_blas_thread():
            entered.set()
            leave.wait()

    with one_blas_thread():
        (other := Thread(target=hold)).start()
        entered.wait()
    leave.set()
    other.join()
    assert blas_threads() == {3}


def test_it_works_in_a_thread_that_outlives_the_main_one():
    program = """if True:
        import threading, numpy, threadpoolctl
        from dimsweep.inference.threads import in_threads
        def serve():
            threading.main_thread().join()
            with threadpoolctl.threadpool_limits(3):
                print(in_threads(abs, [-1, -2, -3]))
        threading.Thread(target=serve).start()
    """
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[1, 2, 3]\n"


@pytest.mark.parametrize("threads", [True, False])
def test_blocks_give_what_one_call_gives(threads):
    rows, callers = np.arange(70.0).reshape(35, 2), set()

    def total(block):
        callers.add(get_ident())
        return block.sum(axis=1)

    found = in_blocks(total, rows, BLOCK_CELLS // 4, threads=threads)
    np.testing.assert_array_equal(found, rows.sum(axis=1))
    assert (callers != {get_ident()}) == threads
