"""The scales of a product's FP8 inputs, in the terms of gemm_call."""

from typing import NamedTuple

from ._product import Product, View
from ._types import SCALES

BLOCK = 128


class Steps(NamedTuple):
    """In floats."""

    line: int
    k: int
    matrix: int


class Scaling(NamedTuple):
    kind: int  # of gemm_scales
    a: Steps
    b: Steps


def shapes_of(p: Product) -> dict[str, tuple[tuple[int, int], tuple[int, int]]]:
    """Where two kinds have the same shapes, they mean the same."""
    depth = -(-p.k // BLOCK)
    return {
        "tensor": ((1, 1), (1, 1)),
        "row": ((p.m, 1), (1, p.n)),
        "block": ((p.m, depth), (depth, -(-p.n // BLOCK))),
    }


def as_batch(view: View) -> View:
    """A lone scale may have any number of dimensions."""
    if all(size == 1 for size in view.shape):
        return View((1, 1, 1), (0, 0, 0))
    if len(view.shape) == 2:
        return View((1, *view.shape), (0, *view.strides))
    return view


def scaling_of(p: Product, a: View, b: View, matrices: tuple[int, int]) -> Scaling:
    """`matrices` are those of the inputs. The shapes tell the kind, as in torch._scaled_mm."""
    views = as_batch(a), as_batch(b)
    for kind, shapes in shapes_of(p).items():
        if all(
            tuple(view.shape) == (count, *shape)
            or (kind == "tensor" and tuple(view.shape) == (1, 1, 1))
            for view, shape, count in zip(views, shapes, matrices, strict=True)
        ):
            (a_matrix, a_line, a_k), (b_matrix, b_k, b_line) = (view.strides for view in views)
            return Scaling(
                SCALES.index(kind),
                Steps(a_line, a_k, a_matrix * (views[0].shape[0] > 1)),
                Steps(b_line, b_k, b_matrix * (views[1].shape[0] > 1)),
            )
    known = "; ".join(f"{a} and {b} for {kind} scales" for kind, (a, b) in shapes_of(p).items())
    raise ValueError(
        f"scale_a and scale_b have the shapes {tuple(a.shape)} and {tuple(b.shape)}, but must have "
        f"{known}; each with a first size for its input's matrices, if that has several"
    )
