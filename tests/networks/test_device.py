"""The choice of a device, with torch.cuda mocked."""

import pytest
import torch

from dimsweep.errors import InputError
from dimsweep.networks import device
from dimsweep.networks.device import resolve
from dimsweep.reducers.autoencoders.dense import Autoencoder


@pytest.fixture
def cards(monkeypatch):
    """`cards(True, False)` shows torch one card that works and one that it has no kernels for."""

    def install(*working):
        def try_kernel(card):
            if not working[card.index]:
                raise RuntimeError("CUDA error: no kernel image is available\nAdvice follows.")

        monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: True)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: bool(working))
        monkeypatch.setattr(torch.cuda, "device_count", lambda: len(working))
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda card: "Card")
        monkeypatch.setattr(torch.cuda, "mem_get_info", lambda card: (6000, 8000))
        monkeypatch.setattr(device, "try_kernel", try_kernel)

    return install


def test_a_working_card_is_used_and_named(cards):
    cards(True, True)
    assert str(resolve("auto")) == "cuda:0 (Card ran a test kernel)"
    assert [str(resolve(name).device) for name in ("cuda:1", "cpu")] == ["cuda:1", "cpu"]
    with pytest.raises(InputError, match="sees 2"):
        resolve("cuda:2")
    with pytest.raises(InputError, match="device=gpu is unknown"):
        resolve("gpu")


def test_a_card_without_kernels_is_passed_over(cards):
    cards(False, True)
    assert resolve("auto").device == torch.device("cuda:1")
    with pytest.raises(InputError, match=r"no kernel image is available\. Use device=cpu"):
        resolve("cuda:0")


def test_without_a_working_card_it_trains_on_the_cpu_and_says_why(cards, digits):
    cards(False)
    reducer = Autoencoder(epochs=1).fit(digits.X, context=digits.context(device="auto"))
    assert reducer.findings(digits.X).tags["device"] == (
        "cpu (cuda:0 failed a test kernel: CUDA error: no kernel image is available)"
    )


def test_an_old_driver_and_a_cpu_build_are_named(cards, monkeypatch):
    def init():
        raise RuntimeError("The NVIDIA driver on your system is too old (found 11040). Update it.")

    cards()
    monkeypatch.setattr(torch.cuda, "init", init)
    assert resolve("auto").reason.endswith("driver on your system is too old (found 11040)")
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: False)
    with pytest.raises(InputError, match="built without CUDA"):
        resolve("cuda")


@pytest.mark.parametrize(
    ("name", "expected"),
    [("auto", [(0, 3000), (1, 6000), (0, 3000)]), ("cuda:1", [(1, 2000)] * 3)],
)
def test_workers_take_the_cards_in_turn_and_share_their_memory(name, expected, cards, monkeypatch):
    cards(True, True)
    found = []
    for worker in range(3):
        monkeypatch.setenv("DIMSWEEP_WORKER", f"{worker}/3")
        placement = resolve(name)
        found.append((placement.device.index, placement.free_bytes()))
    assert found == expected


def test_the_test_kernel_runs():
    device.try_kernel(torch.device("cpu"))
    with pytest.raises(RuntimeError):
        device.try_kernel(torch.device("meta"))  # it holds tensors, and computes nothing
