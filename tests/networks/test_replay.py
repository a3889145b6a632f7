"""A replayed step must train as a plain one does.

A CUDA graph repeats the kernels that it saw, on the same memory, and runs no Python. `Tape` does
that on a CPU, so any number that a step takes from Python would go stale here too.
"""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from sklearn.base import clone
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from dimsweep.classifiers.softmax import Softmax
from dimsweep.networks import optimizer, replay
from dimsweep.reducers.autoencoders.convolutional import ConvAutoencoder
from dimsweep.reducers.autoencoders.dense import Autoencoder
from dimsweep.reducers.autoencoders.ordered import OrderedAutoencoder

# These pass a value between the host and the device, which a graph cannot hold.
FORBIDDEN = ("aten._local_scalar_dense", "aten.lift_fresh", "aten.nonzero")


class Tape(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls, self.replays = [], 0

    def __torch_dispatch__(self, kernel, types, arguments=(), options=None):
        assert not str(kernel).startswith(FORBIDDEN), kernel
        output = kernel(*arguments, **options or {})
        if kernel.namespace != "profiler":  # an optimiser marks its steps, which runs no kernel
            self.calls.append((kernel, arguments, options or {}, output))
        return output

    @torch.no_grad()
    def again(self):
        self.replays += 1
        for kernel, arguments, options, output in self.calls:
            fresh = kernel(*arguments, **options)
            for kept, new in zip(tree_leaves(output), tree_leaves(fresh), strict=True):
                if isinstance(kept, torch.Tensor) and kept.data_ptr() != new.data_ptr():
                    kept.copy_(new)


@pytest.fixture(params=["cpu", "cuda"])
def replaying(request, monkeypatch):
    """Runs `fit(device)` plainly and then replayed, and compares the codes that it returns."""
    device, tapes = request.param, []
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a CUDA GPU")

    def record(work):
        with Tape() as tape:
            output = work()
        tapes.append(tape)
        return output, tape.again

    def compare(fit):
        monkeypatch.delenv("DIMSWEEP_CUDA_GRAPHS", raising=False)
        plain = fit(device)
        monkeypatch.setenv("DIMSWEEP_CUDA_GRAPHS", "1")
        if device == "cpu":
            recorder = SimpleNamespace(warm_up=lambda work: work(), record=record)
            monkeypatch.setattr(replay, "recorder", lambda device: recorder)
        np.testing.assert_allclose(fit(device), plain, atol=0 if device == "cpu" else 1e-2)
        assert device == "cuda" or sum(tape.replays for tape in tapes) > 20

    return compare


@pytest.mark.parametrize("fused", [False, True])
@pytest.mark.parametrize(
    "reducers",
    [
        [
            Autoencoder(k=8, epochs=5, noise=0.3, weight_decay=0.2),
            Autoencoder(k=5, epochs=2, activation="tanh", lr=0.02, random_state=1),
            Autoencoder(k=7, epochs=3, activation="gelu"),
        ],
        [Autoencoder(k=4, epochs=3, hidden=[9], loss="bce", solver="sgd")],
        [OrderedAutoencoder(k=4, epochs=3, hidden=[9], width=8)],
        [ConvAutoencoder(k=4, epochs=3, hidden=[3], loss="mae")],
    ],
)
def test_autoencoders(reducers, fused, replaying, digits, monkeypatch):
    if fused:
        monkeypatch.setattr(optimizer, "FUSED_WEIGHTS", 0)

    def fit(device):
        copies = clone(reducers)
        assert not any(copies[0].fit_together(copies, digits.X, digits.context(device=device)))
        return np.hstack([each.transform(digits.test) for each in copies])

    replaying(fit)


def test_tuning_on_labels_with_dropout(replaying, digits):
    encoder = Autoencoder(k=8, hidden=[12], epochs=1).fit(digits.X).step_

    def fit(device):
        context = digits.context(device=device, encoder=encoder)
        return Softmax(epochs=3).fit(digits.X, digits.y, context).predict_proba(digits.test)

    replaying(fit)


def test_graphs_are_used_only_when_asked_for(monkeypatch):
    monkeypatch.delenv("DIMSWEEP_CUDA_GRAPHS", raising=False)
    assert replay.recorder(torch.device("cuda")) is None
    monkeypatch.setenv("DIMSWEEP_CUDA_GRAPHS", "1")
    assert not replay.recorder(torch.device("cpu"))
