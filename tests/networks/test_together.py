"""Networks that share their steps stay independent."""

import threading
from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.base import clone

from dimsweep.estimator import Diverged, Lesson, Pruned
from dimsweep.networks import groups
from dimsweep.networks.descent import Descent
from dimsweep.reducers.autoencoders.convolutional import ConvAutoencoder
from dimsweep.reducers.autoencoders.dense import Autoencoder
from dimsweep.reducers.autoencoders.ordered import OrderedAutoencoder
from dimsweep.reducers.autoencoders.stacked import StackedAutoencoder


@pytest.fixture
def step_sizes(monkeypatch):
    """How many networks each epoch's steps held."""
    sizes, start = [], Descent.on_train_epoch_start

    def counted(self):
        sizes.append(len(self.stack.weights))
        start(self)

    monkeypatch.setattr(Descent, "on_train_epoch_start", counted)
    return sizes


def assert_as_if_alone(reducer, digits):
    alone = clone(reducer).fit(digits.X, context=digits.context())
    codes = reducer.transform(digits.test)
    np.testing.assert_allclose(codes, alone.transform(digits.test), atol=1e-3)
    assert (
        reducer.findings(digits.X).metrics["epochs"] == alone.findings(digits.X).metrics["epochs"]
    )


@pytest.mark.parametrize(
    ("reducers", "largest_step"),
    [
        (
            [
                Autoencoder(k=8, epochs=4),
                Autoencoder(k=5, epochs=6, activation="sigmoid", lr=0.02, random_state=1),
                Autoencoder(k=7, epochs=2, activation="gelu", noise=0.5, weight_decay=0.3),
                Autoencoder(k=6, epochs=5, activation="tanh", noise=0.1, schedule="constant"),
                Autoencoder(k=6, epochs=3, init="pca"),
                Autoencoder(k=6, epochs=3, hidden=[12], batch_size=50),
                Autoencoder(k=6, epochs=3, loss="bce", solver="sgd"),
                Autoencoder(k=6, activation="linear"),
            ],
            5,
        ),
        ([StackedAutoencoder(k=k, hidden=[4 * k], epochs=2) for k in (3, 4)], 2),
        ([ConvAutoencoder(k=k, hidden=[4], epochs=2, random_state=k) for k in (3, 4)], 2),
    ],
)
def test_a_batch_gives_what_each_gives_alone(reducers, largest_step, digits, step_sizes):
    assert not any(type(reducers[0]).fit_together(reducers, digits.X, digits.context()))
    assert max(step_sizes) == largest_step
    for reducer in reducers:
        assert_as_if_alone(reducer, digits)


def test_a_diverged_or_pruned_network_leaves_without_harm(digits, monitor, step_sizes):
    reducers = [Autoencoder(k=8, epochs=4, output="linear", lr=lr) for lr in (1e30, 0.01, 0.02)]
    monitor.stop_at[1] = 2
    errors = Autoencoder.fit_together(reducers, digits.X, digits.context(report=monitor))
    assert [type(error) for error in errors] == [Diverged, Pruned, type(None)]
    assert str(errors[0]).startswith("diverged")
    assert step_sizes == [3, 2, 1, 1]
    assert [epoch.number for epoch in monitor.epochs[2]] == [1, 2, 3, 4]
    assert_as_if_alone(reducers[2], digits)


def test_groups_shrink_to_the_free_memory(digits, monkeypatch, step_sizes):
    monkeypatch.setattr("dimsweep.networks.device.free_bytes", lambda: 700_000)
    monkeypatch.setenv("DIMSWEEP_WORKER", "0/2")
    reducers = [Autoencoder(k=8, epochs=1, random_state=seed) for seed in range(5)]
    assert not any(Autoencoder.fit_together(reducers, digits.X, digits.context()))
    assert step_sizes == [2, 2, 1]


def test_a_gpus_grouping_of_all_widths_gives_the_same_answers(digits, monkeypatch, step_sizes):
    layout = groups._layout
    monkeypatch.setattr(groups, "_layout", lambda layer, _: layout(layer, torch.device("cuda")))
    reducers = [Autoencoder(k=k, epochs=3, activation="sigmoid") for k in (2, 16, 48)]
    Autoencoder.fit_together(reducers, digits.X, digits.context())
    assert step_sizes == [3, 3, 3]
    for reducer in reducers:
        assert_as_if_alone(reducer, digits)


def folds_and_final_fit(reducers, digits, heard):
    """Each has its own rows and scaling. An epoch takes them 10, 11, 10 and 13 steps."""
    lessons = []
    for number, (start, stop) in enumerate([(0, 80), (80, 159), (159, 242), (0, 0)]):
        X = np.delete(digits.X, slice(start, stop), axis=0) * (1 + number) + number
        context = digits.context(
            validation=digits.X[start:stop] * (1 + number) + number if stop else None,
            target_range=None,
            report=lambda i, epoch, number=number: heard.setdefault((number, i), []).append(epoch),
        )
        lessons.append(Lesson(clone(reducers), X, context))
    return lessons


@pytest.mark.parametrize(
    "reducers",
    [
        [Autoencoder(k=8, epochs=4, weight_decay=0.3), Autoencoder(k=6, epochs=3, noise=0.4)],
        [Autoencoder(k=8, epochs=3, solver="sgd", lr=0.5, output="linear")],
        [OrderedAutoencoder(k=3, width=6, hidden=[10], epochs=3, loss="bce")],
        [ConvAutoencoder(k=3, hidden=[4], epochs=2)],
    ],
)
def test_folds_share_their_steps_and_give_what_each_gives_alone(reducers, digits, step_sizes):
    kind, together, alone = type(reducers[0]), {}, {}
    reducers = [replace(each, batch_size=32) for each in reducers]
    lessons = folds_and_final_fit(reducers, digits, together)
    assert kind.fit_lessons(lessons) == [[None] * len(reducers)] * 4
    assert step_sizes[0] == 4 * len(reducers)
    for shared, own in zip(lessons, folds_and_final_fit(reducers, digits, alone), strict=True):
        kind.fit_together(own.reducers, own.X, own.context)
        for first, second in zip(shared.reducers, own.reducers, strict=True):
            np.testing.assert_allclose(first.transform(own.X), second.transform(own.X), atol=1e-3)
    assert together.keys() == alone.keys()
    for key, epochs in alone.items():
        for loss in ("train_loss", "validation_loss"):
            found, expected = ([getattr(e, loss) for e in run] for run in (together[key], epochs))
            np.testing.assert_allclose(np.array(found, float), np.array(expected, float), rtol=1e-4)


@pytest.mark.parametrize(
    ("limit", "lanes", "threads"), [("OVERLAPPING_PRODUCTS", 2, 1), ("LARGE_PRODUCTS", 1, 2)]
)
def test_two_cores_give_what_one_gives(limit, lanes, threads, digits, monkeypatch):
    reducers = [Autoencoder(k=k, epochs=3, noise=0.2, random_state=k) for k in (4, 16)]
    meeting, seen = threading.Barrier(lanes, timeout=60), set()

    def report(index, epoch):
        seen.add((threading.get_ident(), torch.get_num_threads()))
        meeting.wait()

    usual = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        with monkeypatch.context() as patch:
            patch.setattr(groups, limit, 0)
            Autoencoder.fit_together(reducers, digits.X, digits.context(report=report))
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(usual)
    assert [count for _, count in seen] == [threads] * lanes
    for reducer in reducers:
        assert_as_if_alone(reducer, digits)
