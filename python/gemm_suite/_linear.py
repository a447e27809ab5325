"""torch.nn.Linear on the suite's kernels."""

import torch

from ._matmul import autocast, matmul
from ._types import F32, types_named


class Linear(torch.nn.Linear):  # type: ignore[misc, unused-ignore]
    f32: str
    kernel: str | None

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        x, weight, bias = autocast((input, self.weight, self.bias))
        is_taken = (
            (x.is_cuda or self.kernel is not None)
            and x.dtype in (torch.float32, torch.float16, torch.bfloat16)
            and not x.is_nested
            and {type(input), type(self.weight)} <= {torch.Tensor, torch.nn.Parameter}
        )
        if not is_taken:
            return torch.nn.functional.linear(x, weight, bias)
        types = self.f32 if x.dtype == torch.float32 else None
        return matmul(x.contiguous(), weight.T, bias=bias, types=types, kernel=self.kernel)


def swap(model: torch.nn.Module, f32: str, kernel: str | None) -> int:
    if types_named(f32).input != F32:
        raise ValueError(f"f32 must name types of float32, such as f32_split, not {f32!r}")
    layers = [each for each in model.modules() if type(each) in (torch.nn.Linear, Linear)]
    for layer in layers:
        layer.__class__ = Linear
        vars(layer).update(f32=f32, kernel=kernel)
    return len(layers)
