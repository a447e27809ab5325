"""The formats of a matmul()'s tensors, and the scales that those formats need."""

from typing import NamedTuple

from ._form import Form, element_of, view_of
from ._product import Product
from ._scales import Scaling, Steps, as_batch
from ._types import (
    BY_WEIGHT_GROUP,
    ELEMENTS,
    OUTPUTS,
    U8,
    WEIGHTS,
    Element,
    Format,
    Types,
    types_named,
    usual_types,
    weight_group_of,
)

# PyTorch's own names for what is otherwise held in uint8.
ALSO_BYTES = {"float4_e2m1fn_x2": U8.name, "float8_e8m0fnu": U8.name}


class Choice(NamedTuple):
    types: Types
    a: Format
    b: Format
    output: Element


def name_of(dtype: object) -> str:
    name = str(dtype).removeprefix("torch.")
    return ALSO_BYTES.get(name, name)


def choice_for(
    name: str | None, weights: str | None, a: object, b: object, out: object, has_scales: bool
) -> Choice:
    """From the operands' dtypes. That of `out` may be None."""
    a, b, wanted = name_of(a), name_of(b), None if out is None else name_of(out)
    if weights is None and a != b:
        raise TypeError(f"a is {a} and b is {b}; they must be alike, unless weights= is given")
    if weights is not None and weights not in WEIGHTS:
        raise ValueError(f"weights must be among {', '.join(WEIGHTS)}, not {weights!r}")
    if name is None and (name := usual_types(a, None if weights else wanted)) is None:
        advice = "; name a 4-bit format with types=" * (a == U8.name)
        raise TypeError(f"no kernel takes {a}{advice}")
    types = types_named(name)
    of_b = WEIGHTS[weights] if weights else types.format
    if (a, b) != (types.input.name, of_b.element.name):
        raise TypeError(f"{name} takes {types.input.name} by {of_b.element.name}, not {a} by {b}")
    own = types.output_with(has_scales)
    known = dict.fromkeys(each.name for each in (own, *OUTPUTS.values()))
    if wanted is not None and wanted not in known:
        raise TypeError(f"{name} gives {', '.join(known)}, but not {wanted}")
    return Choice(types, types.format, of_b, ELEMENTS[wanted] if wanted else own)


def matrices_of(form: Form) -> int:
    return form.shape[0] if len(form.shape) == 3 else 1


def own_scaling(p: Product, given: dict[str, Form], chosen: Choice) -> Scaling:
    """The FP32 scales that the formats always have."""
    steps = []
    for side, format_ in (("a", chosen.a), ("b", chosen.b)):
        scales = given.get(f"scale_{side}")
        if format_.scales == "none":  # The library refuses one that is given.
            steps.append(Steps(0, 0, 0))
            continue
        shape = (matrices_of(given[side]), 1, p.n if format_.scales == "row" else 1)
        view = scales and as_batch(view_of(scales))
        if not (scales and view and element_of(scales) == "float32" and tuple(view.shape) == shape):
            raise ValueError(
                f"scale_{side} must be float32, with the shape {shape[len(given[side].shape) < 3 :]}"
            )
        steps.append(Steps(view.strides[2], 0, view.strides[0]))
    return Scaling(0, *steps)


def require_blocks(p: Product, given: dict[str, Form], chosen: Choice) -> int:
    """Checks the block scales and zero points, and returns the weight group that they show, or 0."""
    group = 0
    if chosen.b.block == BY_WEIGHT_GROUP:
        scales = given.get("block_scale_b")
        group = (scales and len(scales.shape) > 1 and weight_group_of(p.k, scales.shape[-2])) or 128
    for side, format_, lines in (("a", chosen.a, p.m), ("b", chosen.b, p.n)):
        block = group if format_.block == BY_WEIGHT_GROUP else format_.block
        depth = -(-p.k // block) if block > 0 else 1
        leading, order = given[side].shape[:-2], 1 if side == "a" else -1
        shape = (*leading, *(lines, depth)[::order])
        # One matrix that a whole batch shares has one set of them too.
        apart = lines * depth * (given[side].strides[0] != 0)
        strides = (*[apart] * len(leading), *(depth, 1)[::order])
        elements = {
            f"block_scale_{side}": format_.block_scale or chosen.types.input,
            "zero_points": U8,
        }
        for name in filter(elements.__contains__, format_.operands(side)):
            form = given.get(name)
            if not (
                form
                and (name_of(form.dtype), form.shape) == (elements[name].name, shape)
                and all(
                    n < 2 or x == y for n, x, y in zip(shape, form.strides, strides, strict=True)
                )
            ):
                raise ValueError(
                    f"{name} must be {elements[name].name}, with the shape {shape} and the strides "
                    f"{strides}"
                )
    return group
