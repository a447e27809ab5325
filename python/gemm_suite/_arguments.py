"""Checks all of a matmul() that its tensors' addresses and values leave unchanged, once."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from ._library import Call, call_of
from ._product import Product, View, product_of, result_shape
from ._scales import Scaling, scaling_of
from ._types import EPILOGUES, TYPES, Types, types_named, usual_types

if TYPE_CHECKING:
    import torch

HOST_KERNEL = "cpu_reference"
NAMES = ("a", "b", "bias", "scale_a", "scale_b", "offsets", "out")


class Form(NamedTuple):
    """A tensor without its memory."""

    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: torch.dtype
    device: torch.device
    is_neg: bool

    def is_vector(self, size: int, element: str) -> bool:
        fits = self.shape == (size,) and (size < 2 or self.strides == (1,))
        return fits and element_of(self) == element


class Checked(NamedTuple):
    call: Call
    device: torch.device
    result: View
    dtype: torch.dtype


def element_of(tensor: torch.Tensor | Form) -> str:
    return str(tensor.dtype).removeprefix("torch.")


def view_of(form: Form) -> View:
    return View(form.shape, form.strides)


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


def epilogue_for(name: str | None, bias: Form | None, n: int, types: Types) -> str:
    name = name or ("none" if bias is None else "bias")
    taken = [each for each in EPILOGUES if each != "out_of_place"]
    if name not in taken:
        raise ValueError(f"epilogue must be among {', '.join(taken)}, not {name!r}")
    if ("bias" in name) == (bias is None):
        raise ValueError(f"the epilogue {name} {'needs a' if bias is None else 'takes no'} bias")
    if bias is not None and not bias.is_vector(n, types.output.name):
        raise ValueError(f"bias must be a contiguous vector of {n} {types.output.name} elements")
    return name


def scaling_for(p: Product, given: dict[str, Form]) -> Scaling | None:
    scales = [given[name] for name in ("scale_a", "scale_b") if name in given]
    if not scales:
        return None
    if [element_of(each) for each in scales] != ["float32"] * 2:
        raise TypeError("scale_a and scale_b must both be given, in float32")
    a, b = (given[name].shape[0] if len(given[name].shape) == 3 else 1 for name in "ab")
    return scaling_of(p, view_of(scales[0]), view_of(scales[1]), (a, b))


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


@lru_cache(maxsize=4096)
def checked(
    epilogue: str | None,
    fast_accum: bool,
    types: str | None,
    kernel: str | None,
    as_rows: bool,
    *forms: tuple[Any, ...] | None,
) -> Checked:
    """`forms` go with NAMES. With `as_rows`, a is contiguous and counts as one matrix."""
    import torch

    given = {name: Form(*form) for name, form in zip(NAMES, forms, strict=True) if form}
    a, b, offsets, out = given["a"], given["b"], given.get("offsets"), given.get("out")
    chosen = types_for(types, element_of(a), element_of(b), out and element_of(out))
    left = contiguous((math.prod(a.shape[:-1]), a.shape[-1])) if as_rows else view_of(a)
    kind = (epilogue == "swiglu", offsets is not None)
    shape = result_shape(left.shape, b.shape, *kind)
    if offsets and not (b.shape[0] > 0 and offsets.is_vector(b.shape[0], "int32")):
        raise ValueError(
            f"offsets must be a contiguous int32 vector, one for each of b's {b.shape[0]} matrices"
        )
    epilogue = epilogue_for(epilogue, given.get("bias"), b.shape[-1], chosen)
    kernel = kernel_for(kernel, given)
    product = product_of(left, view_of(b), view_of(out) if out else contiguous(shape), *kind)
    return Checked(
        call_of(kernel, chosen.value, product, epilogue, scaling_for(product, given), fast_accum),
        a.device,
        contiguous((*a.shape[:-1], shape[-1]) if as_rows else shape),
        getattr(torch, chosen.output.name),
    )
