"""torch.nn.Linear on the suite's kernels."""

import torch

from ._calls import autocast, multiply
from ._direct import PLAIN, is_traced, needs_gradient, run
from ._types import F32, types_named

NARROW = {torch.float16: "f16", torch.bfloat16: "bf16"}


class Linear(torch.nn.Linear):  # type: ignore[misc, unused-ignore]
    f32: str
    kernel: str | None

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        weight, bias = self.weight, self.bias
        if type(input) not in PLAIN or type(weight) not in PLAIN or input.is_nested:
            return torch.nn.functional.linear(input, weight, bias)
        tensors = {"a": input.contiguous(), "b": weight}
        if bias is not None:
            tensors["bias"] = bias
        tensors = autocast(tensors)
        dtype = tensors["a"].dtype
        types = self.f32 if dtype == torch.float32 else NARROW.get(dtype)
        if not (types and (input.is_cuda or self.kernel)):
            return torch.nn.functional.linear(input, weight, bias)
        options = (None, False, types, self.kernel, None, None, 0)
        if is_traced(tensors) or needs_gradient(tensors):
            return multiply(tensors | {"b": tensors["b"].T}, options)
        return run(tensors, options, "linear")


def swap(model: torch.nn.Module, f32: str, kernel: str | None) -> int:
    if types_named(f32).input != F32:
        raise ValueError(f"f32 must name types of float32, such as f32_split, not {f32!r}")
    layers = [each for each in model.modules() if type(each) in (torch.nn.Linear, Linear)]
    for layer in layers:
        layer.__class__ = Linear
        vars(layer).update(f32=f32, kernel=kernel)
    return len(layers)
