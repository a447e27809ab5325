"""One call of the suite's own kernels on PyTorch's tensors, past PyTorch's dispatcher.

A model makes it for every layer, so each line here counts in the host's time.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ._arguments import NAMES, checked
from ._library import context

if TYPE_CHECKING:
    import torch


def require_writable(out: torch.Tensor, inputs: tuple[Any, ...]) -> None:
    import torch

    for name, tensor in zip(NAMES, (*inputs, out), strict=True):
        if tensor is None:
            continue
        if name != "out" and tensor.data_ptr() == out.data_ptr() and out.numel() > 0:
            raise ValueError(f"out must not overlap {name}")
        if tensor.requires_grad and torch.is_grad_enabled():
            raise ValueError(f"{name} requires a gradient; leave out out=, or use torch.no_grad()")


def run(
    inputs: tuple[Any, ...],
    alpha: float,
    options: tuple[Any, ...],
    out: torch.Tensor | None = None,
    beta: float = 0.0,
    as_rows: bool = False,
) -> torch.Tensor:
    """matmul() for matrices or batches of them, with NAMES' inputs and the fields of Options."""
    import torch

    forms = [
        x if x is None else (x.shape, x.stride(), x.dtype, x.device, x.is_neg())
        for x in (*inputs, out)
    ]
    call, extras, device, result, dtype = checked(options, as_rows, *forms)
    index = device.index
    if index is not None and index != torch._C._cuda_getDevice():
        with torch.cuda.device(index):
            return run(inputs, alpha, options, out, beta, as_rows)
    if beta != 0 and options[0] == "swiglu":
        raise ValueError("beta scales out, which swiglu makes too narrow for that")
    if out is not None:
        require_writable(out, inputs)
        if not out.is_inference():
            torch.autograd.graph.increment_version(out)
    elif beta != 0:
        raise ValueError("beta scales out, so it needs one")
    else:
        out = torch.empty_strided(*result, dtype=dtype, device=device)

    target = context(index)
    with target.lock:
        call.a, call.b, call.c = inputs[0].data_ptr(), inputs[1].data_ptr(), out.data_ptr()
        call.alpha, call.beta = alpha, beta
        if call.epilogue:
            call.d = call.c
        for name, place in extras:
            setattr(call, name, inputs[place].data_ptr())
        if index is not None:  # torch.cuda.current_stream() takes as long as a launch.
            call.stream = torch._C._cuda_getCurrentRawStream(index)
        target.run(call)
    return out
