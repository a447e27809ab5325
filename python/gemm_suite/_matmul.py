"""The suite's own kernels as a function of PyTorch's tensors, and in a model's linear layers."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from . import _direct

if TYPE_CHECKING:
    import torch


def autocast(tensors: tuple[Any, ...]) -> tuple[Any, ...]:
    import torch

    device = "cuda" if tensors[0].is_cuda else "cpu"
    if not torch.is_autocast_enabled(device):
        return tensors
    wide, narrow = (torch.float32, torch.float16, torch.bfloat16), torch.get_autocast_dtype(device)
    return tuple(x.to(narrow) if x is not None and x.dtype in wide else x for x in tensors)


def as_batches(a: torch.Tensor, b: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, list[int]]:
    """With at most three dimensions each; and the result's sizes but the last."""
    import torch

    if b.dim() == 2:
        return a.reshape(math.prod(a.shape[:-1]), a.shape[-1]), b, [*a.shape[:-1]]
    batch = torch.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    a, b = (x.expand(*batch, -1, -1).reshape(math.prod(batch), *x.shape[-2:]) for x in (a, b))
    return a, b, [*batch, a.shape[-2]]


def matmul(
    a: torch.Tensor,
    b: torch.Tensor,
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
    No matrix is copied, so each needs contiguous rows or columns, and out must not overlap the
    others. `types` defaults to the usual ones for the elements, with FP32 arithmetic for float32.
    `kernel` defaults to "auto", and on the host to "cpu_reference".
    Without `out` it is a PyTorch operator: it has gradients, follows autocast, compiles, and takes
    any leading dimensions, as torch.matmul does.
    """
    import torch

    if out is None and types is None and weights is None:
        a, b, bias = autocast((a, b, bias))
    inputs = (a, b, bias, scale_a, scale_b, offsets, block_scale_a, block_scale_b, zero_points)
    options = (epilogue, bool(fast_accum), types, kernel, weights, out_dtype)
    if out is not None or beta != 0:
        return _direct.run(inputs, alpha, options, out, beta)
    # The dispatcher costs the host more than the call itself, so it is used only where it is needed.
    is_traced = (
        torch.compiler.is_compiling()
        or torch._C._len_torch_dispatch_stack()
        or torch._C._is_tracing()
    )
    needs_gradient = False
    for x in inputs:
        if x is not None:
            is_traced = is_traced or type(x) not in (torch.Tensor, torch.nn.Parameter)
            needs_gradient = needs_gradient or (x.requires_grad and torch.is_grad_enabled())
    is_direct = not (is_traced or needs_gradient)
    is_plain = offsets is None and scale_a is None and block_scale_a is None
    is_plain = is_plain and a.dim() >= 1 and (b.dim() == 2 or (b.dim() > 2 and weights is None))
    if is_direct and is_plain and b.dim() == 2 and a.is_contiguous():
        return _direct.run(inputs, alpha, options, None, 0.0, True)

    leading = None
    if is_plain and (max(a.dim(), b.dim()) > 3 or (a.dim() != 2 and b.dim() == 2)):
        a, b, leading = as_batches(a, b)
        inputs = (a, b, *inputs[2:])
    if is_direct:
        result = _direct.run(inputs, alpha, options)
    else:
        from . import _custom_op

        result = (_custom_op.matmul if is_traced else _custom_op.Matmul.apply)(
            *inputs, alpha, *options
        )
    return result if leading is None else result.view(*leading, result.shape[-1])


def swap_linear(model: torch.nn.Module, *, f32: str = "f32", kernel: str | None = None) -> int:
    """Has each torch.nn.Linear of the model multiply with matmul(), and returns their number.

    Parameters, hooks and the state dict stay as they are. `f32` names the types for float32, such
    as "f32_split". A layer keeps PyTorch's product for other elements than matmul()'s, for tensor
    subclasses, and on the host unless `kernel` is given.
    """
    from . import _linear

    return _linear.swap(model, f32, kernel)
