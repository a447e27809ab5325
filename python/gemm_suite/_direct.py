"""One call of the suite's own kernels on PyTorch's tensors, past PyTorch's dispatcher.

A model makes it for every layer, so each line of run() counts in the host's time.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ._arguments import Checked, Options, checked
from ._form import form_of
from ._library import context, failure

MOST_PLANS = 4096
PLAIN = (Tensor, torch.nn.Parameter)

# These have public forms too, of which one alone takes as long as a launch.
current_device = getattr(torch._C, "_cuda_getDevice", int)
current_stream = getattr(torch._C, "_cuda_getCurrentRawStream", int)
count_modes, is_jit_tracing = torch._C._len_torch_dispatch_stack, torch._C._is_tracing
is_compiling, is_grad_enabled = torch.compiler.is_compiling, torch.is_grad_enabled


class Plan(NamedTuple):
    checked: Checked
    gpu: int | None
    lock: Any
    launch: Callable[[], int]


plans: dict[tuple[Any, ...], Plan] = {}


def is_traced(tensors: dict[str, Tensor]) -> bool:
    """Whether anything but autograd must see the call."""
    if is_compiling() or count_modes() or is_jit_tracing():
        return True
    for x in tensors.values():
        if type(x) not in PLAIN:
            return True
    return False


def needs_gradient(tensors: dict[str, Tensor]) -> bool:
    return is_grad_enabled() and any(x.requires_grad for x in tensors.values())


def plan_for(tensors: dict[str, Tensor], options: tuple[Any, ...], reading: str) -> Plan:
    found = checked({name: form_of(x) for name, x in tensors.items()}, Options(*options), reading)
    gpu = found.device.index
    with torch.cuda.device(-1 if gpu is None else gpu):
        target = context(gpu)
    return Plan(found, gpu, target.lock, target.launcher(found.call))


def require_writable(out: Tensor, tensors: dict[str, Tensor]) -> None:
    for name, tensor in tensors.items():
        if name != "c" and tensor.data_ptr() == out.data_ptr() and out.numel() > 0:
            raise ValueError(f"out must not overlap {name}")
    if needs_gradient(tensors):
        raise ValueError("a tensor requires a gradient; leave out out=, or use torch.no_grad()")
    if not out.is_inference():
        torch.autograd.graph.increment_version(out)


def run(
    tensors: dict[str, Tensor],
    options: tuple[Any, ...],
    reading: str = "",
    alpha: float = 1.0,
    beta: float = 0.0,
) -> Tensor:
    """`tensors` go by their fields in gemm_call, so that `out` is "c". See checked() for the rest."""
    key: tuple[Any, ...] = (options, reading)
    for name, x in tensors.items():
        key += (name, x.shape, x.stride(), x.dtype, x.device, x.is_neg())
    plan = plans.get(key)
    if plan is None:
        if len(plans) >= MOST_PLANS:
            plans.clear()
        plan = plans[key] = plan_for(tensors, options, reading)
    (call, device, shape, strides, dtype), gpu, lock, launch = plan
    if gpu is not None and gpu != current_device():
        with torch.cuda.device(gpu):
            return run(tensors, options, reading, alpha, beta)

    out = tensors.get("c")
    if beta != 0 and (out is None or options[0] == "swiglu"):
        raise ValueError("beta scales out, so it needs one that is as wide as the product")
    if out is None:
        out = torch.empty_strided(shape, strides, dtype=dtype, device=device)
    else:
        require_writable(out, tensors)
    with lock:
        for name, x in tensors.items():
            setattr(call, name, x.data_ptr())
        call.c, call.alpha, call.beta = out.data_ptr(), alpha, beta
        if call.epilogue:
            call.d = call.c
        if gpu is not None:
            call.stream = current_stream(gpu)
        if status := launch():
            raise failure(status)
    return out
