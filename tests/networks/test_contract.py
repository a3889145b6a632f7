"""Networks behave as scikit-learn estimators, and leave the process as they found it."""

import logging
import os
import pickle
import signal
import subprocess
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from sklearn.utils.estimator_checks import check_estimator

from dimsweep.classifiers.softmax import Softmax
from dimsweep.estimator import Context
from dimsweep.inference.step import load_step, save_step
from dimsweep.reducers.autoencoders.convolutional import ConvAutoencoder
from dimsweep.reducers.autoencoders.dense import Autoencoder
from dimsweep.reducers.autoencoders.ordered import OrderedAutoencoder
from dimsweep.reducers.autoencoders.stacked import StackedAutoencoder

REDUCERS = [
    Autoencoder(k=2, epochs=2),
    Autoencoder(k=2, activation="linear"),
    StackedAutoencoder(k=2, hidden=(4,), epochs=1),
    OrderedAutoencoder(k=2, hidden=(4,), epochs=1),
    ConvAutoencoder(k=2, hidden=(2,), epochs=1, image_shape=(1, -1)),
]


@pytest.mark.parametrize("estimator", [*REDUCERS, Softmax(epochs=5, lr=0.1)], ids=repr)
def test_scikit_learns_checks(estimator):
    results = check_estimator(estimator, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize("reducer", REDUCERS, ids=repr)
def test_a_fitted_network_is_plain_data(reducer, digits, tmp_path):
    codes = reducer.fit(digits.X).transform(digits.test)
    assert b"torch" not in pickle.dumps(reducer)
    save_step(reducer.step_, tmp_path)
    loaded = load_step(tmp_path)
    np.testing.assert_array_equal(loaded.encode(digits.test), codes)
    np.testing.assert_array_equal(loaded.decode(codes), reducer.inverse_transform(codes))
    assert loaded.decode(loaded.encode(digits.test[:0])).shape == (0, 64)


SCRIPT = """
import sys
from importlib import import_module
import numpy as np
from dimsweep.classifiers.softmax import Softmax
from dimsweep.estimator import Shape
from dimsweep.reducers.autoencoders.dense import Autoencoder
from dimsweep.reducers.autoencoders.convolutional import ConvAutoencoder
from dimsweep.reducers.autoencoders.stacked import StackedAutoencoder
from dimsweep.reducers.autoencoders.ordered import OrderedAutoencoder

OrderedAutoencoder().suits(Shape(100, 64))
for kind in (Softmax, OrderedAutoencoder, Autoencoder, ConvAutoencoder, StackedAutoencoder):
    kind().settle(Shape(100, 64, (8, 8)))
assert "torch" not in sys.modules
X = np.random.default_rng(0).random((50, 4))
X.flags.writeable = False
for name in Autoencoder().traits.late_imports:
    import_module(name)
imported = set(sys.modules)
for activation in ("relu", "linear"):
    Autoencoder(k=2, epochs=2, activation=activation).fit(X)
assert len(set(sys.modules) - imported) < 10, set(sys.modules) - imported
assert not {"hydra", "mlflow", "optuna", "dask"} & set(sys.modules)
"""


def test_torch_is_imported_late_and_a_fit_is_silent(tmp_path):
    run = subprocess.run([sys.executable, "-c", SCRIPT], cwd=tmp_path, capture_output=True)
    assert (run.returncode, run.stdout, run.stderr) == (0, b"", b"")
    assert not list(tmp_path.iterdir())


def test_a_fit_leaves_signal_handlers_and_global_seeds_alone(digits):
    def process_state():
        handlers = signal.getsignal(signal.SIGTERM), signal.getsignal(signal.SIGINT)
        return handlers, torch.get_rng_state().tolist(), pickle.dumps(np.random.get_state())

    before, during = process_state(), []
    context = Context(report=lambda index, epoch: during.append(process_state()))
    Autoencoder(epochs=1, noise=0.1).fit(digits.X, context=context)
    assert during == [before] == [process_state()]


@pytest.mark.parametrize("error", [SystemExit, LookupError])
@pytest.mark.parametrize("activation", ["relu", "linear"])
def test_what_the_monitor_raises_comes_through(error, activation, digits):
    def report(index, epoch):
        raise error

    def fit():
        Autoencoder(activation=activation).fit(digits.X, context=Context(report=report))

    handler = signal.getsignal(signal.SIGINT)
    with pytest.raises(error):
        fit()
    assert signal.getsignal(signal.SIGINT) is handler
    with ThreadPoolExecutor(1) as pool:
        assert type(pool.submit(fit).exception()) is error


@pytest.mark.skipif(sys.platform == "win32", reason="sends itself a POSIX signal")
def test_ctrl_c_ends_a_fit_and_stays_a_keyboard_interrupt(digits, monitor):
    def report(index, epoch):
        if epoch.number == 2:
            os.kill(os.getpid(), signal.SIGINT)
        time.sleep(0.02)
        return monitor(index, epoch)

    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            Autoencoder(epochs=500).fit(digits.X, context=Context(report=report))
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, usual)
    assert len(monitor.epochs[0]) < 500


def test_a_fit_is_quiet_and_leaves_warnings_and_logging_as_they_were(digits):
    logger = logging.getLogger("pytorch_lightning.utilities.rank_zero")
    Autoencoder(epochs=1).fit(digits.X)  # libraries add filters of their own when first imported
    with warnings.catch_warnings(action="error"):
        before = list(warnings.filters)
        Autoencoder(epochs=1).fit(digits.X)
        assert warnings.filters == before
    assert (logger.level, logger.filters) == (logging.NOTSET, [])
