"""The suite's own kernels as a function of PyTorch's tensors, and in a model's linear layers."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from ._library import context
from ._packed import PackedWeights

if TYPE_CHECKING:
    import torch


_calls: Any = None


def load_calls() -> None:
    """It imports PyTorch, which the package needs for nothing else. An import in each call is slow."""
    global _calls
    from . import _calls as module

    _calls = module


def matmul(
    a: torch.Tensor,
    b: torch.Tensor | PackedWeights,
    *,
    out: torch.Tensor | None = None,
    alpha: float = 1.0,
    beta: float = 0.0,
    bias: torch.Tensor | None = None,
    epilogue: str | None = None,
    scale_a: torch.Tensor | None = None,
    scale_b: torch.Tensor | None = None,
    fast_accum: bool = False,
    offsets: torch.Tensor | None = None,
    types: str | None = None,
    kernel: str | None = None,
    out_dtype: torch.dtype | None = None,
    weights: str | None = None,
    block_scale_a: torch.Tensor | None = None,
    block_scale_b: torch.Tensor | None = None,
    zero_points: torch.Tensor | None = None,
) -> torch.Tensor:
    """out = f(alpha * a @ b + beta * out + bias), on the current stream.

    `epilogue` names f, as in "bias_gelu"; with "swiglu", out has half as many columns as b.
    8-bit inputs may have scales, whose shapes tell their kind as in torch._scaled_mm. With `offsets`,
    b[g] multiplies the rows of a from offsets[g - 1] up to offsets[g].
    `weights` names the format of a quantized b, and docs/quantized.md the tensors that come with it.
    Such a b runs far faster as pack_weights() returns it, and then needs none of these.
    No matrix is copied, so each needs contiguous rows or columns, and out must not overlap the
    others. `types` defaults to the usual ones for the elements, with FP32 arithmetic for float32.
    `kernel` defaults to "auto", and on the host to "cpu_reference".
    Without `out` it is a PyTorch operator: it has gradients, follows autocast, compiles, and takes
    any leading dimensions, as torch.matmul does.
    """
    weight_group = 0
    if isinstance(b, PackedWeights):
        if a.dtype != b.dtype:
            raise TypeError(f"a is {a.dtype}, but b was packed for {b.dtype}")
        if any(x is not None for x in (weights, block_scale_b, zero_points, scale_b)):
            raise ValueError("packed weights hold their format, their scales and their zero points")
        tensors = {"a": a, "b": b.like, "packed_weights": b.data}
        weights, weight_group = b.weights, b.weight_group
    else:
        tensors = {"a": a, "b": b}
    # A loop would add a tenth to the host's time for a call.
    if bias is not None:
        tensors["bias"] = bias
    if scale_a is not None:
        tensors["scale_a"] = scale_a
    if scale_b is not None:
        tensors["scale_b"] = scale_b
    if offsets is not None:
        tensors["offsets"] = offsets
    if block_scale_a is not None:
        tensors["block_scale_a"] = block_scale_a
    if block_scale_b is not None:
        tensors["block_scale_b"] = block_scale_b
    if zero_points is not None:
        tensors["zero_points"] = zero_points
    options = (epilogue, bool(fast_accum), types, kernel, weights, out_dtype, weight_group)
    if _calls is None:
        load_calls()
    product: torch.Tensor = _calls.multiply(tensors, options, out, alpha, beta)
    return product


def load_tuning(path: str | os.PathLike[str]) -> None:
    """Has matmul() on the current GPU follow a table of gemm_tune, before those that are built in."""
    import torch

    context(torch.cuda.current_device() if torch.cuda.is_available() else None).load_tuning(
        os.fsencode(path)
    )


def swap_linear(model: torch.nn.Module, *, f32: str = "f32", kernel: str | None = None) -> int:
    """Has each torch.nn.Linear of the model multiply with matmul(), and returns their number.

    Parameters, hooks and the state dict stay as they are. `f32` names the types for float32, such
    as "f32_split". A layer keeps PyTorch's product for other elements than matmul()'s, for tensor
    subclasses, and on the host unless `kernel` is given.
    """
    from . import _linear

    return _linear.swap(model, f32, kernel)
