"""torch.ops.gemm_suite.matmul: its result's shape without a call, and its gradients."""

from typing import Any

import torch
from torch import Tensor

from . import _direct, _matmul
from ._arguments import Options
from ._product import result_shape
from ._quantized import choice_for

# Inductor cannot pass an argument that is named kernel.
SCHEMA = (
    "(Tensor a, Tensor b, Tensor? bias=None, Tensor? scale_a=None, Tensor? scale_b=None, "
    "Tensor? offsets=None, Tensor? block_scale_a=None, Tensor? block_scale_b=None, "
    "Tensor? zero_points=None, float alpha=1.0, str? epilogue=None, bool fast_accum=False, "
    "str? types=None, str? kernel_name=None, str? weights=None, ScalarType? out_dtype=None, "
    "int weight_group=0, Tensor? packed_weights=None) -> Tensor"
)
TENSORS = (
    "a",
    "b",
    "bias",
    "scale_a",
    "scale_b",
    "offsets",
    "block_scale_a",
    "block_scale_b",
    "zero_points",
    "packed_weights",
)
DEFAULTS = (*[None] * 9, 1.0, None, False, *[None] * 4, 0, None)


def parts(given: tuple[Any, ...]) -> tuple[tuple[Any, ...], float, Options]:
    """The tensors, alpha and the rest. The dispatcher leaves out defaults at the end."""
    arguments = given + DEFAULTS[len(given) :]
    return (*arguments[:9], arguments[-1]), arguments[9], Options(*arguments[10:-1])


def call(*arguments: Any) -> Tensor:
    tensors, alpha, options = parts(arguments)
    given = {name: x for name, x in zip(TENSORS, tensors, strict=True) if x is not None}
    return _direct.run(given, options, "", alpha)


def empty_result(*arguments: Any) -> Tensor:
    (a, b, _, scale_a, _, offsets, *_), _, options = parts(arguments)
    chosen = choice_for(
        options.types, options.weights, a.dtype, b.dtype, options.out_dtype, scale_a is not None
    )
    gated, codes = options.epilogue == "swiglu", (chosen.a.codes, chosen.b.codes)
    shape = result_shape(a.shape, b.shape, gated, offsets is not None, codes)
    result: Tensor = a.new_empty(shape, dtype=getattr(torch, chosen.output.name))
    return result


def save(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    (a, b, bias, _, _, offsets, *_), ctx.alpha, options = parts(inputs)
    if 1 in (b.element_size(), output.element_size()) or offsets is not None:
        raise ValueError("quantized and grouped products have no gradient; use torch.no_grad()")
    ctx.epilogue, ctx.types, ctx.kernel = options.epilogue, options.types, options.kernel
    ctx.out_dtype = options.out_dtype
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
        return _matmul.matmul(
            x,
            y,
            bias=bias,
            alpha=ctx.alpha,
            types=ctx.types,
            kernel=ctx.kernel,
            out_dtype=ctx.out_dtype,
        )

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


operator = torch.library.custom_op("gemm_suite::matmul", call, mutates_args=(), schema=SCHEMA)
operator.register_fake(empty_result)
operator.register_autograd(backward, setup_context=save)
