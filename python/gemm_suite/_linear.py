"""torch.nn.Linear on the suite's kernels."""

from typing import Any

import torch
from torch import Tensor

from ._calls import as_rows, autocast, multiply
from ._direct import PLAIN, is_any_autocast_enabled, is_traced, needs_gradient, run
from ._types import F32, types_named

NARROW = {torch.float16: "f16", torch.bfloat16: "bf16"}


class LinearProduct(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    """One node in the graph of gradients, where the operator needs four with its views."""

    @staticmethod
    def forward(ctx: Any, options: tuple[Any, ...], *operands: Tensor) -> Tensor:
        ctx.options = options
        ctx.save_for_backward(*operands[:2])
        return run(dict(zip(("a", "b", "bias"), operands, strict=False)), options, "linear")

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        x, weight = ctx.saved_tensors
        _, of_x, of_weight, *of_bias = ctx.needs_input_grad
        gradient = gradient.contiguous()
        rows = as_rows(gradient)
        return (
            None,
            multiply({"a": gradient, "b": weight}, ctx.options) if of_x else None,
            multiply({"a": rows.T, "b": as_rows(x)}, ctx.options) if of_weight else None,
            rows.sum(0) if any(of_bias) else None,
        )


class Linear(torch.nn.Linear):  # type: ignore[misc, unused-ignore]
    f32: str
    kernel: str | None

    def forward(self, input: Tensor) -> Tensor:
        weight, bias = self.weight, self.bias
        if type(input) not in PLAIN or type(weight) not in PLAIN or input.is_nested:
            return torch.nn.functional.linear(input, weight, bias)
        tensors = {"a": input.contiguous(), "b": weight}
        if bias is not None:
            tensors["bias"] = bias
        if is_any_autocast_enabled():
            tensors = autocast(tensors)
        dtype = tensors["a"].dtype
        types = self.f32 if dtype == torch.float32 else NARROW.get(dtype)
        if not (types and (input.is_cuda or self.kernel)):
            return torch.nn.functional.linear(input, weight, bias)
        options = (None, False, types, self.kernel, None, None, 0)
        if is_traced(tensors):
            return multiply(tensors | {"b": tensors["b"].T}, options)
        if needs_gradient(tensors):
            return LinearProduct.apply(options, *tensors.values())
        return run(tensors, options, "linear")


def swap(model: torch.nn.Module, f32: str, kernel: str | None) -> int:
    if types_named(f32).input != F32:
        raise ValueError(f"f32 must name types of float32, such as f32_split, not {f32!r}")
    layers = [each for each in model.modules() if type(each) in (torch.nn.Linear, Linear)]
    for layer in layers:
        layer.__class__ = Linear
        vars(layer).update(f32=f32, kernel=kernel)
    return len(layers)
