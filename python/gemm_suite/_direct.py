"""One call of the suite's own kernels on PyTorch's tensors, past PyTorch's dispatcher.

A model makes it for every layer, so each line of run() and of a plan counts in the host's time.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch._C._dynamo import guards

from ._arguments import Options, checked
from ._form import Form, form_of
from ._library import context, failure

MOST_SHAPES, MOST_FORMS = 4096, 16
PLAIN = (Tensor, torch.nn.Parameter)

# These have public forms too, which together take longer than the launch.
current_device = getattr(torch._C, "_cuda_getDevice", int)
current_stream = getattr(torch._C, "_cuda_getCurrentRawStream", int)
count_modes, is_jit_tracing = torch._C._len_torch_dispatch_stack, torch._C._is_tracing
is_any_autocast_enabled = torch._C._is_any_autocast_enabled
EMPTY = {"cpu": guards._empty_strided_cpu, "cuda": guards._empty_strided_cuda}
is_compiling, is_grad_enabled = torch.compiler.is_compiling, torch.is_grad_enabled

# Runs a product of tensors of one form, with this alpha and beta.
Plan = Callable[[dict[str, Tensor], float, float], Tensor]
# For each pair of shapes, the latest plans. With each goes a test for its tensors' forms: PyTorch's
# compiled one, since Python takes five times as long to read them.
plans: dict[tuple[Any, ...], tuple[tuple[Callable[..., bool], Plan], ...]] = {}


def is_traced(tensors: dict[str, Tensor]) -> bool:
    """Whether anything but autograd must see the call."""
    if is_compiling() or count_modes() or is_jit_tracing():
        return True
    for x in tensors.values():
        if type(x) not in PLAIN:
            return True
    return False


def needs_gradient(tensors: dict[str, Tensor]) -> bool:
    if is_grad_enabled():
        for x in tensors.values():
            if x.requires_grad:
                return True
    return False


def require_writable(out: Tensor, tensors: dict[str, Tensor]) -> None:
    for name, tensor in tensors.items():
        if name != "c" and tensor.data_ptr() == out.data_ptr() and out.numel() > 0:
            raise ValueError(f"out must not overlap {name}")
    if needs_gradient(tensors):
        raise ValueError("a tensor requires a gradient; leave out out=, or use torch.no_grad()")
    if not out.is_inference():
        torch.autograd.graph.increment_version(out)


def plan_for(forms: dict[str, Form], options: Options, reading: str) -> Plan:
    call, device, shape, strides, dtype = checked(forms, options, reading)
    gpu = device.index
    with torch.cuda.device(-1 if gpu is None else gpu):
        target = context(gpu)
    lock, launch, empty = target.lock, target.launcher(call), EMPTY[device.type]
    has_out, has_epilogue = "c" in forms, call.epilogue != 0

    def plan(tensors: dict[str, Tensor], alpha: float, beta: float) -> Tensor:
        if gpu is not None and gpu != current_device():
            with torch.cuda.device(gpu):
                return plan(tensors, alpha, beta)
        if beta != 0 and (not has_out or options.epilogue == "swiglu"):
            raise ValueError("beta scales out, so it needs one that is as wide as the product")
        if has_out:
            out = tensors["c"]
            require_writable(out, tensors)
        else:
            out = empty(shape, strides, dtype)
        with lock:
            for name, x in tensors.items():
                setattr(call, name, x.data_ptr())
            call.c, call.alpha, call.beta = out.data_ptr(), alpha, beta
            if has_epilogue:
                call.d = call.c
            if gpu is not None:
                call.stream = current_stream(gpu)
            if status := launch():
                raise failure(status)
        return out

    return plan


def run(
    tensors: dict[str, Tensor],
    options: tuple[Any, ...],
    reading: str = "",
    alpha: float = 1.0,
    beta: float = 0.0,
) -> Tensor:
    """`tensors` go by their fields in gemm_call, so that `out` is "c". See checked() for the rest."""
    key = (options, reading, tensors["a"].shape, tensors["b"].shape, *tensors)
    values = tensors.values()
    for fits, plan in plans.get(key, ()):
        if fits(*values):
            return plan(tensors, alpha, beta)
    # The guards take no tensor twice. Its last name, which may be "c", keeps it.
    names = {id(x): name for name, x in tensors.items()}
    if len(names) < len(tensors):
        apart = {name: x if names[id(x)] == name else x.detach() for name, x in tensors.items()}
        return run(apart, options, reading, alpha, beta)

    plan = plan_for({name: form_of(x) for name, x in tensors.items()}, Options(*options), reading)
    fits = guards.TensorGuards(*values, dynamic_dims_sizes=None, dynamic_dims_strides=None).check
    if len(plans) >= MOST_SHAPES:
        plans.clear()
    plans[key] = ((fits, plan), *plans.get(key, ()))[:MOST_FORMS]
    return plan(tensors, alpha, beta)
