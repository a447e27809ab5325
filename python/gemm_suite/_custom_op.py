"""torch.ops.gemm_suite.matmul: its result's shape without a call, and its gradients."""

from typing import Any

import torch
from torch import Tensor

from . import _direct, _matmul
from ._arguments import element_of, types_for
from ._product import result_shape


def call(
    a: Tensor,
    b: Tensor,
    bias: Tensor | None = None,
    scale_a: Tensor | None = None,
    scale_b: Tensor | None = None,
    offsets: Tensor | None = None,
    alpha: float = 1.0,
    epilogue: str | None = None,
    fast_accum: bool = False,
    types: str | None = None,
    kernel_name: str | None = None,
) -> Tensor:
    """Inductor cannot pass an argument that is named kernel."""
    inputs = (a, b, bias, scale_a, scale_b, offsets)
    return _direct.run(inputs, alpha, epilogue, fast_accum, types, kernel_name)


def empty_result(
    a: Tensor,
    b: Tensor,
    bias: Tensor | None = None,
    scale_a: Tensor | None = None,
    scale_b: Tensor | None = None,
    offsets: Tensor | None = None,
    alpha: float = 1.0,
    epilogue: str | None = None,
    fast_accum: bool = False,
    types: str | None = None,
    kernel_name: str | None = None,
) -> Tensor:
    chosen = types_for(types, element_of(a), element_of(b), None)
    shape = result_shape(a.shape, b.shape, epilogue == "swiglu", offsets is not None)
    return a.new_empty(shape, dtype=getattr(torch, chosen.output.name))


def save(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    a, b, bias, _, _, offsets, ctx.alpha, ctx.epilogue, _, ctx.types, ctx.kernel = inputs
    if a.element_size() == 1 or offsets is not None:
        raise ValueError("FP8 and grouped products have no gradient; use torch.no_grad()")
    ctx.save_for_backward(a, b, bias)


def before_activation(gradient: Tensor, x: Tensor, epilogue: str) -> Tensor:
    aten = torch.ops.aten
    result: Tensor
    if epilogue == "swiglu":
        gate, up = x[..., ::2], x[..., 1::2]
        pairs = (aten.silu_backward(gradient * up, gate), gradient * aten.silu(gate))
        result = torch.stack(pairs, dim=-1).flatten(-2)
    elif epilogue == "bias_silu":
        result = aten.silu_backward(gradient, x)
    elif epilogue == "bias_relu":
        result = aten.threshold_backward(gradient, x, 0)
    else:
        form = "tanh" if epilogue == "bias_gelu" else "none"
        result = aten.gelu_backward(gradient, x, approximate=form)
    return result


def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
    """An activation's input was never stored, so it is computed again."""
    a, b, bias = ctx.saved_tensors

    def times(x: Tensor, y: Tensor, bias: Tensor | None = None) -> Tensor:
        return _matmul.matmul(x, y, bias=bias, alpha=ctx.alpha, types=ctx.types, kernel=ctx.kernel)

    if ctx.epilogue not in (None, "none", "bias"):
        gradient = before_activation(gradient, times(a, b, bias), ctx.epilogue)
    factor = gradient.to(a.dtype).contiguous()
    found: list[Tensor | None] = [None] * len(ctx.needs_input_grad)
    if ctx.needs_input_grad[0]:
        found[0] = times(factor, b.mT).sum_to_size(a.shape).to(a.dtype)
    if ctx.needs_input_grad[1]:
        # In b's own layout, which for a layer's weight is the transposed one.
        of_b = times(a.mT, factor) if b.stride(-1) == 1 else times(factor.mT, a).mT
        found[1] = of_b.sum_to_size(b.shape).to(b.dtype)
    if bias is not None and ctx.needs_input_grad[2]:
        found[2] = gradient.sum_to_size(bias.shape)
    return tuple(found)


class Matmul(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    """The operator for eager code, at a fraction of its time on the host."""

    backward = staticmethod(backward)

    @staticmethod
    def forward(ctx: Any, *arguments: Any) -> Tensor:
        result = call(*arguments)
        save(ctx, arguments, result)
        return result


matmul = torch.library.custom_op("gemm_suite::matmul", call, mutates_args=())
matmul.register_fake(empty_result)
matmul.register_autograd(backward, setup_context=save)
