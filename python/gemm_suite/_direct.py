"""One call of the suite's own kernels on PyTorch's tensors, past PyTorch's dispatcher."""

from __future__ import annotations

from contextlib import nullcontext
from typing import TYPE_CHECKING

from ._library import context
from ._product import Product, View, product_of, result_shape
from ._scales import Scaling, scaling_of
from ._types import EPILOGUES, TYPES, Types, types_named, usual_types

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


def epilogue_for(name: str | None, bias: torch.Tensor | None, n: int, types: Types) -> str:
    name = name or ("none" if bias is None else "bias")
    taken = [each for each in EPILOGUES if each != "out_of_place"]
    if name not in taken:
        raise ValueError(f"epilogue must be among {', '.join(taken)}, not {name!r}")
    if ("bias" in name) == (bias is None):
        raise ValueError(f"the epilogue {name} {'needs a' if bias is None else 'takes no'} bias")
    if bias is not None and not (
        bias.shape == (n,) and bias.is_contiguous() and element_of(bias) == types.output.name
    ):
        raise ValueError(f"bias must be a contiguous vector of {n} {types.output.name} elements")
    return name


def scales_for(p: Product, given: dict[str, torch.Tensor]) -> tuple[Scaling, int, int] | None:
    """With the addresses of a's and b's."""
    scales = [given[name] for name in ("scale_a", "scale_b") if name in given]
    if not scales:
        return None
    if [element_of(each) for each in scales] != ["float32"] * 2:
        raise TypeError("scale_a and scale_b must both be given, in float32")
    a, b = (given[name].shape[0] if given[name].dim() == 3 else 1 for name in "ab")
    scaling = scaling_of(p, view_of(scales[0]), view_of(scales[1]), (a, b))
    return scaling, scales[0].data_ptr(), scales[1].data_ptr()


def require_offsets(offsets: torch.Tensor, groups: int) -> None:
    if not (
        offsets.shape == (groups,)
        and groups > 0
        and offsets.is_contiguous()
        and element_of(offsets) == "int32"
    ):
        raise ValueError(
            f"offsets must be a contiguous int32 vector, one for each of b's {groups} matrices"
        )


def run(
    a: torch.Tensor,
    b: torch.Tensor,
    bias: torch.Tensor | None,
    scale_a: torch.Tensor | None,
    scale_b: torch.Tensor | None,
    offsets: torch.Tensor | None,
    alpha: float,
    epilogue: str | None,
    fast_accum: bool,
    types: str | None,
    kernel: str | None,
    *,
    out: torch.Tensor | None = None,
    beta: float = 0.0,
) -> torch.Tensor:
    """matmul() for matrices or batches of them, with its arguments in the operator's order."""
    import torch

    chosen = types_for(
        types, element_of(a), element_of(b), None if out is None else element_of(out)
    )
    gated = epilogue == "swiglu"
    shape = result_shape(a.shape, b.shape, gated, offsets is not None)
    if offsets is not None:
        require_offsets(offsets, b.shape[0])
    epilogue = epilogue_for(epilogue, bias, b.shape[-1], chosen)
    if gated and beta != 0:
        raise ValueError("beta scales out, which swiglu makes too narrow for that")
    named = {
        "a": a,
        "b": b,
        "bias": bias,
        "scale_a": scale_a,
        "scale_b": scale_b,
        "offsets": offsets,
    }
    inputs = {name: tensor for name, tensor in named.items() if tensor is not None}
    if out is None:
        if beta != 0:
            raise ValueError("beta scales out, so it needs one")
        out = a.new_empty(shape, dtype=getattr(torch, chosen.output.name))
    elif out.numel() > 0 and out.data_ptr() in (x.data_ptr() for x in inputs.values()):
        raise ValueError(f"out must not overlap {' or '.join(inputs)}")
    for name, tensor in (inputs | {"out": out}).items():
        if tensor.device != a.device or not (tensor.is_cuda or tensor.is_cpu):
            raise ValueError(
                f"{name} is on {tensor.device}; all must be on one GPU, or on the host"
            )
        if tensor.requires_grad and torch.is_grad_enabled():
            raise ValueError(f"{name} requires a gradient; leave out out=, or use torch.no_grad()")
        if tensor.is_neg():
            raise ValueError(f"{name} is negated only by a flag; call .resolve_neg() first")
    kernel = kernel or ("auto" if a.is_cuda else HOST_KERNEL)
    if a.is_cuda == (kernel == HOST_KERNEL):
        raise ValueError(f"{kernel} cannot run on {a.device}")

    product = product_of(view_of(a), view_of(b), view_of(out), gated, offsets is not None)
    addresses = (a.data_ptr(), b.data_ptr(), out.data_ptr())
    with torch.cuda.device(a.device) if a.is_cuda else nullcontext():
        stream = torch.cuda.current_stream().cuda_stream if a.is_cuda else 0
        context(a.device).run(
            kernel,
            chosen.value,
            product,
            addresses,
            (alpha, beta),
            stream,
            epilogue,
            0 if bias is None else bias.data_ptr(),
            scales=scales_for(product, inputs),
            fast_accum=fast_accum,
            offsets=0 if offsets is None else offsets.data_ptr(),
        )
    if not out.is_inference():
        torch.autograd.graph.increment_version(out)
    return out
