"""Checks all of a matmul() that its tensors' addresses and values leave unchanged, once."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

from ._form import Form, element_of, view_of
from ._library import Call, call_of
from ._product import Product, View, product_of, result_shape
from ._quantized import Choice, choice_for, matrices_of, own_scaling, require_blocks
from ._scales import Scaling, scaling_of
from ._types import EPILOGUES, OUTPUTS, WEIGHTS, Element, output_named

if TYPE_CHECKING:
    import torch

HOST_KERNEL = "cpu_reference"


class Options(NamedTuple):
    """The arguments of matmul() that are neither tensors nor scalars."""

    epilogue: str | None
    fast_accum: bool
    types: str | None
    kernel: str | None
    weights: str | None
    out_dtype: torch.dtype | None
    weight_group: int  # of packed weights


class Checked(NamedTuple):
    call: Call
    device: torch.device
    shape: tuple[int, ...]  # of the result, as are the next two
    strides: tuple[int, ...]
    dtype: torch.dtype


def epilogue_for(name: str | None, bias: Form | None, n: int, output: Element) -> str:
    name = name or ("none" if bias is None else "bias")
    taken = [each for each in EPILOGUES if each != "out_of_place"]
    if name not in taken:
        raise ValueError(f"epilogue must be among {', '.join(taken)}, not {name!r}")
    if ("bias" in name) == (bias is None):
        raise ValueError(f"the epilogue {name} {'needs a' if bias is None else 'takes no'} bias")
    if bias is not None and not bias.is_vector(n, output.name):
        raise ValueError(f"bias must be a contiguous vector of {n} {output.name} elements")
    return name


def scaling_for(p: Product, given: dict[str, Form], chosen: Choice) -> Scaling | None:
    if chosen.b.has_own_scales():
        return own_scaling(p, given, chosen)
    scales = [given[name] for name in ("scale_a", "scale_b") if name in given]
    if not scales:
        return None
    if [element_of(each) for each in scales] != ["float32"] * 2:
        raise TypeError("scale_a and scale_b must both be given, in float32")
    matrices = (matrices_of(given["a"]), matrices_of(given["b"]))
    return scaling_of(p, view_of(scales[0]), view_of(scales[1]), matrices)


def kernel_for(name: str | None, given: dict[str, Form]) -> str:
    device = given["a"].device
    for each, form in given.items():
        if form.device != device or device.type not in ("cuda", "cpu"):
            raise ValueError(f"{each} is on {form.device}; all must be on one GPU, or on the host")
        if form.is_neg:
            raise ValueError(f"{each} is negated only by a flag; call .resolve_neg() first")
    name = name or (HOST_KERNEL if device.type == "cpu" else "auto")
    if (device.type == "cpu") != (name == HOST_KERNEL):
        raise ValueError(f"{name} cannot run on {device}")
    return name


def contiguous(shape: tuple[int, ...]) -> View:
    sizes = [max(size, 1) for size in shape]
    return View(shape, tuple(math.prod(sizes[i + 1 :]) for i in range(len(shape))))


def checked(given: dict[str, Form], options: Options, reading: str) -> Checked:
    """With a `reading` of "rows", a is contiguous and counts as one matrix. With "linear", b is also
    transposed, as a layer's weight is.
    """
    import torch

    given = {"out" if name == "c" else name: form for name, form in given.items()}
    a, b, offsets, out = given["a"], given["b"], given.get("offsets"), given.get("out")
    if reading == "linear":
        b = b._replace(shape=b.shape[::-1], strides=b.strides[::-1])
    if is_packed := "packed_weights" in given:
        *matrices, depth, lines = b.shape
        b = b._replace(strides=(*[depth * lines] * len(matrices), 1, depth))
    if out and options.out_dtype not in (None, out.dtype):
        raise TypeError(f"out is {element_of(out)}, but out_dtype is {options.out_dtype}")
    wanted = out.dtype if out else options.out_dtype
    chosen = choice_for(
        options.types, options.weights, a.dtype, b.dtype, wanted, "scale_a" in given
    )
    left = contiguous((math.prod(a.shape[:-1]), a.shape[-1])) if reading else view_of(a)
    kind = (options.epilogue == "swiglu", offsets is not None, (chosen.a.codes, chosen.b.codes))
    shape = result_shape(left.shape, b.shape, *kind)
    if offsets and not (b.shape[0] > 0 and offsets.is_vector(b.shape[0], "int32")):
        raise ValueError(
            f"offsets must be a contiguous int32 vector, one for each of b's {b.shape[0]} matrices"
        )
    epilogue = epilogue_for(options.epilogue, given.get("bias"), b.shape[-1], chosen.output)
    kernel = kernel_for(options.kernel, given)
    product = product_of(left, view_of(b), view_of(out) if out else contiguous(shape), *kind)
    scaling = None if is_packed else scaling_for(product, given, chosen)
    call = call_of(kernel, chosen.types.value, product, epilogue, scaling, options.fast_accum)
    call.out = [None, *OUTPUTS].index(output_named(chosen.output.name))
    call.weights = [None, *WEIGHTS].index(options.weights)
    call.weight_group = (
        options.weight_group if is_packed else require_blocks(product, given, chosen)
    )
    result = contiguous((*a.shape[:-1], shape[-1]) if reading else shape)
    return Checked(
        call,
        a.device,
        tuple(result.shape),
        tuple(result.strides),
        getattr(torch, chosen.output.name),
    )
