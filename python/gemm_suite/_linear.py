"""torch.nn.Linear on the suite's kernels."""

import torch

from ._matmul import autocast, matmul
from ._types import F32, types_named

PLAIN = (torch.Tensor, torch.nn.Parameter)
NARROW = {torch.float16: "f16", torch.bfloat16: "bf16"}


class Linear(torch.nn.Linear):  # type: ignore[misc, unused-ignore]
    f32: str
    kernel: str | None

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        x, weight, bias = autocast((input, self.weight, self.bias))
        types = self.f32 if x.dtype == torch.float32 else NARROW.get(x.dtype)
        is_plain = type(x) in PLAIN and type(weight) in PLAIN and not x.is_nested
        if not (types and is_plain and (x.is_cuda or self.kernel)):
            return torch.nn.functional.linear(x, weight, bias)
        return matmul(x.contiguous(), weight.T, bias=bias, types=types, kernel=self.kernel)


def swap(model: torch.nn.Module, f32: str, kernel: str | None) -> int:
    if types_named(f32).input != F32:
        raise ValueError(f"f32 must name types of float32, such as f32_split, not {f32!r}")
    layers = [each for each in model.modules() if type(each) in (torch.nn.Linear, Linear)]
    for layer in layers:
        layer.__class__ = Linear
        vars(layer).update(f32=f32, kernel=kernel)
    return len(layers)
