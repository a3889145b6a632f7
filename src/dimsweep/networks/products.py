"""The batched matrix products that take most of the training time."""

from typing import Any

import torch
from torch import Tensor

# torch gives float32 products to MKL, which leaves AVX-512 unused on AMD processors. oneDNN, which
# torch also ships, uses it everywhere, but is reached only through this operator.
HAS_ONEDNN = torch.backends.cpu.get_cpu_capability() == "AVX512" and hasattr(
    torch.ops.mkldnn, "_linear_pointwise"
)
SMALLEST_PRODUCT = 1 << 21  # multiplications; below this, calling oneDNN costs more than it saves


def affine(inputs: Tensor, weights: Tensor, bias: Tensor) -> Tensor:
    """(networks, rows, inputs) @ (networks, inputs, units) + (networks, units)."""
    size = inputs.shape[1] * weights.shape[1] * weights.shape[2]
    if HAS_ONEDNN and inputs.is_cpu and size >= SMALLEST_PRODUCT:
        return _OneDnnAffine.apply(inputs, weights, bias)  # type: ignore[no-any-return, no-untyped-call]
    return torch.baddbmm(bias[:, None], inputs, weights)


def stacked(parts: list[Tensor]) -> Tensor:
    """`torch.stack`, without its copy when there is one network."""
    return parts[0][None] if len(parts) == 1 else torch.stack(parts)


def _product(left: Tensor, right: Tensor, bias: Tensor | None = None) -> Tensor:
    linear = torch.ops.mkldnn._linear_pointwise.default
    biases = [None] * len(left) if bias is None else bias.unbind()
    operands = zip(left.unbind(), right.mT.unbind(), biases, strict=True)
    return stacked([linear(*each, "none", [], "") for each in operands])


class _OneDnnAffine(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weights: Tensor, bias: Tensor) -> Tensor:
        ctx.save_for_backward(inputs, weights)
        return _product(inputs, weights, bias)

    @staticmethod
    def backward(ctx: Any, slope: Tensor) -> tuple[Tensor | None, Tensor, Tensor]:
        inputs, weights = ctx.saved_tensors
        of_inputs = _product(slope, weights.mT) if ctx.needs_input_grad[0] else None
        # oneDNN copies a transposed left operand, and the optimiser a transposed result.
        if inputs[0].numel() > slope[0].numel() + weights[0].numel():
            of_weights = _product(slope.mT, inputs).mT
        else:
            of_weights = _product(inputs.mT, slope)
        return of_inputs, of_weights, slope.sum(dim=1)
