"""The NumPy and torch forms of a network against each other, and against torch's own parts."""

import numpy as np
import pytest
import torch
from torch import nn

from dimsweep.inference.linear import Scaling
from dimsweep.inference.network import ACTIVATIONS, Convolution, through
from dimsweep.networks import products
from dimsweep.networks.groups import train
from dimsweep.networks.learner import Learner, Recipe
from dimsweep.networks.optimizer import StackOptimizer
from dimsweep.networks.stack import Stack
from dimsweep.networks.tasks import Examples, Labelling, Rebuilding
from dimsweep.reducers.autoencoders.starting_weights import dense_layers

CPU = torch.device("cpu")
UNCHANGED = Scaling(np.zeros(1), np.ones(1))


def test_padded_networks_match_numpy_for_every_activation():
    random = np.random.default_rng(0)
    networks = [
        dense_layers([6, 2 + width, 6], [name, "linear"], random)
        for width, name in enumerate(ACTIVATIONS)
    ]
    rows = 4 * random.normal(size=(20, 6))
    outputs = Stack(networks, CPU)(torch.tensor(rows[None], dtype=torch.float32))
    for layers, output in zip(networks, outputs.detach(), strict=True):
        np.testing.assert_allclose(through(layers, rows), output, atol=1e-5)


@pytest.mark.parametrize("source", [[8, 8, 1], [5, 7, 3], [1, 9, 2], [1, 1, 1]])
def test_convolutions_match_numpy_for_any_image_shape(source):
    random = np.random.default_rng(0)
    small = [(source[0] + 1) // 2, (source[1] + 1) // 2, 4]

    def layer(inputs, units, *rest):
        return Convolution(
            random.normal(size=(9 * inputs, units)), random.normal(size=units), *rest
        )

    layers = [
        layer(source[2], 4, "gelu", source, small, False),
        layer(4, 4 * source[2], "linear", small, source, True),
    ]
    rows = random.normal(size=(5, np.prod(source)))
    output = Stack([layers], CPU)(torch.tensor(rows[None], dtype=torch.float32))
    np.testing.assert_allclose(through(layers, rows), output.detach()[0], atol=1e-4)


@pytest.mark.parametrize("shape", [(1, 300, 40), (3, 40, 300)])
def test_onednn_is_there_and_has_the_gradients_of_baddbmm(shape, monkeypatch):
    """It fails on any CPU once torch drops the private operator, or changes what it computes."""
    if not torch.backends.mkldnn.is_available():
        pytest.skip("this torch has no oneDNN")
    monkeypatch.setattr(products, "HAS_ONEDNN", True)
    networks, inputs, units = shape
    generator = torch.Generator().manual_seed(0)
    shapes = [(networks, 256, inputs), (networks, inputs, units), (networks, units)]
    x, w, b = (torch.randn(s, generator=generator, requires_grad=True) for s in shapes)
    ours, theirs = products.affine(x, w, b), torch.baddbmm(b[:, None], x, w)
    torch.testing.assert_close(
        [ours, *torch.autograd.grad(ours.sin().sum(), [x, w, b])],
        [theirs, *torch.autograd.grad(theirs.sin().sum(), [x, w, b])],
        atol=2e-3,
        rtol=1e-3,
    )


@pytest.fixture(params=[False, True], ids=["small", "large"])
def any_size(request, monkeypatch):
    """Sends small networks through the kernels that large ones use, too."""
    if request.param:
        monkeypatch.setattr("dimsweep.networks.products.SMALLEST_PRODUCT", 0)
        monkeypatch.setattr("dimsweep.networks.optimizer.FUSED_WEIGHTS", 0)


def plain_training(layers, rows, loss_of, solver):
    """Thirty steps on all rows, with torch's own layers, autograd and optimisers."""
    first, last = (nn.Linear(*layer.weights.shape) for layer in layers)
    for module, layer in zip([first, last], layers, strict=True):
        module.weight.data, module.bias.data = map(torch.tensor, [layer.weights.T, layer.bias])
    model = nn.Sequential(first, nn.Tanh(), last)
    if solver == "adam":
        optimizer = torch.optim.AdamW(model.parameters(), lr=0.02, weight_decay=0.1)
    else:
        optimizer = torch.optim.SGD(model.parameters(), lr=0.02, momentum=0.9)
    losses = []
    for _ in range(30):
        optimizer.zero_grad()
        losses.append(loss_of(model(rows)))
        losses[-1].backward()
        optimizer.step()
    return torch.stack(losses).detach(), first.weight.detach().T


def assert_trains_like_torch(task, outputs, loss_of, monitor, solver="adam"):
    random = np.random.default_rng(1)
    layers = dense_layers([6, 3, outputs], ["tanh", "linear"], random)
    decay = 0.1 if solver == "adam" else 0.0
    recipe = Recipe(30, 50, 0.02, 30, weight_decay=decay, schedule="constant", solver=solver)
    learner = Learner(layers, task, recipe, random, lambda epoch: monitor(0, epoch))
    train([learner])
    losses, weights = plain_training(layers, torch.tensor(task.training.features), loss_of, solver)
    np.testing.assert_allclose([e.train_loss for e in monitor.epochs[0]], losses, rtol=1e-4)
    np.testing.assert_allclose(learner.layers[0].weights, weights, atol=1e-4)


@pytest.mark.parametrize("solver", ["adam", "sgd"])
@pytest.mark.parametrize(
    ("output", "loss", "plain"),
    [
        ("linear", "mse", nn.functional.mse_loss),
        ("linear", "mae", nn.functional.l1_loss),
        ("sigmoid", "mse", lambda sums, rows: nn.functional.mse_loss(sums.sigmoid(), rows)),
        ("sigmoid", "bce", nn.functional.binary_cross_entropy_with_logits),
    ],
)
def test_reconstruction_trains_like_plain_torch(output, loss, plain, solver, monitor, any_size):
    rows = np.random.default_rng(0).random((50, 6), dtype=np.float32)
    task = Rebuilding(Examples(rows), None, UNCHANGED, "cpu", UNCHANGED, output, loss)
    assert_trains_like_torch(task, 6, lambda sums: plain(sums, torch.tensor(rows)), monitor, solver)


def test_classification_trains_like_plain_torch(monitor, any_size):
    random = np.random.default_rng(0)
    rows = Examples(random.random((50, 6), dtype=np.float32), random.integers(3, size=50))
    labels = torch.tensor(rows.labels)
    weights = np.array([0.5, 1.0, 2.0])

    def plain(sums):
        each = nn.functional.cross_entropy(sums, labels, label_smoothing=0.1, reduction="none")
        return (each * torch.tensor(weights)[labels]).mean()

    task = Labelling(rows, None, UNCHANGED, "cpu", weights, 0.1)
    assert_trains_like_torch(task, 3, plain, monitor)


@pytest.mark.parametrize("size", [10, 250_000])  # the batched update, and torch's fused one
def test_the_optimizer_is_adamw_at_any_size(size):
    random = torch.Generator().manual_seed(0)
    layers = dense_layers([size // 2, 2], ["linear"], np.random.default_rng(0))
    stack = Stack([layers], CPU)
    theirs = stack.weights.detach().clone().requires_grad_()
    optimizer = StackOptimizer(stack.weights, "adam", [0.1])
    reference = torch.optim.AdamW([theirs], 0.01, weight_decay=0.1)
    for coefficients in optimizer.schedule([np.full(5, 0.01)]):
        theirs.grad = torch.randn(theirs.shape, generator=random)
        stack.weights.grad = theirs.grad.clone()
        optimizer.step(coefficients)
        reference.step()
    torch.testing.assert_close(stack.weights, theirs)
