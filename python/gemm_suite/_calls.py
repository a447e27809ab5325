"""The ways that a matmul() can take: PyTorch's dispatcher costs the host more than the call itself,
so it is used only where it is needed.
"""

import math
from typing import Any

import torch
from torch import Tensor

from ._direct import is_any_autocast_enabled, is_traced, needs_gradient, run

WIDE = (torch.float32, torch.float16, torch.bfloat16)


def autocast(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    device = "cuda" if tensors["a"].is_cuda else "cpu"
    if not torch.is_autocast_enabled(device):
        return tensors
    narrow = torch.get_autocast_dtype(device)
    return tensors | {
        name: x.to(narrow)
        for name, x in tensors.items()
        if name in ("a", "b", "bias") and x.dtype in WIDE
    }


def as_rows(x: Tensor) -> Tensor:
    return x.reshape(math.prod(x.shape[:-1]), x.shape[-1])


def as_batches(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor, list[int]]:
    """With at most three dimensions each; and the result's sizes but the last."""
    if b.dim() == 2:
        return as_rows(a), b, [*a.shape[:-1]]
    batch = torch.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    a, b = (x.expand(*batch, -1, -1).reshape(math.prod(batch), *x.shape[-2:]) for x in (a, b))
    return a, b, [*batch, a.shape[-2]]


def multiply(
    tensors: dict[str, Tensor],
    options: tuple[Any, ...],
    out: Tensor | None = None,
    alpha: float = 1.0,
    beta: float = 0.0,
) -> Tensor:
    """`options` are the fields of Options."""
    if out is not None or beta != 0:
        return run(tensors if out is None else tensors | {"c": out}, options, "", alpha, beta)
    _, _, types, _, weights, _, _ = options
    if is_any_autocast_enabled() and types is None and weights is None:
        tensors = autocast(tensors)
    a, b = tensors["a"], tensors["b"]
    traced = is_traced(tensors)
    is_direct = not (traced or needs_gradient(tensors))
    if is_direct and a.ndim == b.ndim == 2:
        return run(tensors, options, "", alpha)

    leading, dimensions = None, (a.ndim, b.ndim)
    has_rows_of_its_own = "offsets" in tensors or "scale_a" in tensors or "block_scale_a" in tensors
    if not has_rows_of_its_own and dimensions[0] >= 1:
        if is_direct and dimensions[1] == 2 and a.is_contiguous():
            return run(tensors, options, "rows", alpha)
        is_batch = weights is None and dimensions[1] > 2 and max(dimensions) > 3
        if is_batch or (dimensions[0] != 2 and dimensions[1] == 2):
            a, b, leading = as_batches(a, b)
            tensors = tensors | {"a": a, "b": b}
    if is_direct:
        result = run(tensors, options, "", alpha)
    else:
        from ._custom_op import TENSORS, Matmul, operator

        *others, packed = [tensors.get(name) for name in TENSORS]
        arguments = (*others, alpha, *options, packed)
        result = (operator if traced else Matmul.apply)(*arguments)
    return result if leading is None else result.view(*leading, result.shape[-1])
