"""The suite's own kernels on PyTorch's tensors."""

from __future__ import annotations

from contextlib import nullcontext
from typing import TYPE_CHECKING

from ._library import context
from ._product import View, product_of, result_shape
from ._types import TYPES, Types, types_named, usual_types

if TYPE_CHECKING:
    import torch

HOST_KERNEL = "cpu_reference"


def element_of(tensor: torch.Tensor) -> str:
    return str(tensor.dtype).removeprefix("torch.")


def view_of(tensor: torch.Tensor) -> View:
    return View(tensor.shape, tensor.stride())


def types_for(name: str | None, a: str, b: str, out: str | None) -> Types:
    """From the names of the operands' elements."""
    if a != b:
        raise TypeError(f"a is {a} and b is {b}; they must be alike")
    if name is None and (name := usual_types(a, out)) is None:
        known = ", ".join(
            dict.fromkeys(f"{t.input.name} to {t.output.name}" for t in TYPES.values())
        )
        raise TypeError(f"no kernel takes {a}{f' to {out}' if out else ''}; they take {known}")
    types = types_named(name)
    if a != types.input.name or out not in (None, types.output.name):
        raise TypeError(f"{name} takes {types.input.name} and gives {types.output.name}")
    return types


def matmul(
    a: torch.Tensor,
    b: torch.Tensor,
    *,
    out: torch.Tensor | None = None,
    alpha: float = 1.0,
    beta: float = 0.0,
    types: str | None = None,
    kernel: str | None = None,
) -> torch.Tensor:
    """out = alpha * a @ b + beta * out, on the current stream, for matrices or batches of them.

    No operand is copied, so each needs contiguous rows or columns, and out must not overlap the
    others. `types` defaults to the usual ones for the elements, with FP32 arithmetic for float32.
    `kernel` defaults to "auto", and on the host to "cpu_reference". It records no gradient.
    """
    import torch

    chosen = types_for(
        types, element_of(a), element_of(b), None if out is None else element_of(out)
    )
    if out is None:
        if beta != 0:
            raise ValueError("beta scales out, so it needs one")
        out = a.new_empty(result_shape(a.shape, b.shape), dtype=getattr(torch, chosen.output.name))
    elif out.numel() > 0 and out.data_ptr() in (a.data_ptr(), b.data_ptr()):
        raise ValueError("out must not overlap a or b")
    for name, tensor in (("a", a), ("b", b), ("out", out)):
        if tensor.device != a.device or not (tensor.is_cuda or tensor.is_cpu):
            raise ValueError(
                f"{name} is on {tensor.device}; all must be on one GPU, or on the host"
            )
        if tensor.requires_grad and torch.is_grad_enabled():
            raise ValueError(f"{name} requires a gradient; call this under torch.no_grad()")
        if tensor.is_neg():
            raise ValueError(f"{name} is negated only by a flag; call .resolve_neg() first")
    kernel = kernel or ("auto" if a.is_cuda else HOST_KERNEL)
    if a.is_cuda == (kernel == HOST_KERNEL):
        raise ValueError(f"{kernel} cannot run on {a.device}")

    product = product_of(view_of(a), view_of(b), view_of(out))
    addresses = (a.data_ptr(), b.data_ptr(), out.data_ptr())
    with torch.cuda.device(a.device) if a.is_cuda else nullcontext():
        stream = torch.cuda.current_stream().cuda_stream if a.is_cuda else 0
        context(a.device).run(kernel, chosen.value, product, addresses, (alpha, beta), stream)
    if not out.is_inference():
        torch.autograd.graph.increment_version(out)
    return out
