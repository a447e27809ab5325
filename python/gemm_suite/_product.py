"""A product of strided arrays, in the terms of BLAS."""

from collections.abc import Sequence
from typing import NamedTuple


class View(NamedTuple):
    """A matrix, or a batch of them. Strides are in elements."""

    shape: Sequence[int]
    strides: Sequence[int]


class Stored(NamedTuple):
    transposed: bool
    ld: int
    stride: int  # between the matrices of a batch


class Product(NamedTuple):
    m: int
    n: int
    k: int
    batch: int
    column_major: bool
    a: Stored
    b: Stored
    c: Stored
    groups: int = 0


def leading_dimension(shape: Sequence[int], strides: Sequence[int]) -> int | None:
    """Of a matrix that is not empty. None unless it is stored row by row."""
    (rows, cols), (row_step, col_step) = shape, strides
    # No step is ever taken along a size of 1, so any stride may stand there.
    if (cols == 1 or col_step == 1) and (rows == 1 or row_step >= cols):
        return cols if rows == 1 else row_step
    return None


def stored(view: View, name: str, column_major: bool = False) -> Stored:
    """Raises ValueError if neither its rows nor its columns are contiguous."""
    order = -1 if column_major else 1
    shape, steps = view.shape[-2:][::order], view.strides[-2:][::order]
    stride = view.strides[0] if len(view.shape) == 3 and view.shape[0] > 1 else 0
    if 0 in shape:
        return Stored(False, max(shape[1], 1), stride)
    if ld := leading_dimension(shape, steps):
        return Stored(False, ld, stride)
    if ld := leading_dimension(shape[::-1], steps[::-1]):
        return Stored(True, ld, stride)
    raise ValueError(
        f"{name} has the strides {tuple(view.strides)}, so neither its rows nor its columns are "
        "contiguous; call .contiguous() first"
    )


def result_shape(
    a: Sequence[int],
    b: Sequence[int],
    gated: bool = False,
    grouped: bool = False,
    codes: tuple[int, int] = (1, 1),
) -> tuple[int, ...]:
    """A lone matrix, or a batch of one, goes with every matrix of the other's batch.

    `codes` are those in an element of each input.
    """
    if grouped:
        if (len(a), len(b)) != (2, 3):
            raise ValueError("with offsets, a must be one matrix, and b have one for each group")
        return result_shape(a, b[1:], gated, codes=codes)
    if not (2 <= len(a) <= 3 and 2 <= len(b) <= 3):
        raise ValueError(f"a and b must have 2 or 3 dimensions, not {len(a)} and {len(b)}")
    batches = [*a[:-2], *b[:-2]]  # Under torch.compile, sizes cannot be hashed.
    several = [size for size in batches if size != 1]
    if a[-1] * codes[0] != b[-2] * codes[1] or any(size != several[0] for size in several):
        raise ValueError(f"the shapes {tuple(a)} and {tuple(b)} cannot be multiplied")
    return (*(several or batches)[:1], a[-2], b[-1] // 2 if gated else b[-1])


def product_of(
    a: View,
    b: View,
    c: View,
    gated: bool = False,
    grouped: bool = False,
    codes: tuple[int, int] = (1, 1),
) -> Product:
    shape = result_shape(a.shape, b.shape, gated, grouped, codes)
    if tuple(c.shape) != shape:
        raise ValueError(f"out has the shape {tuple(c.shape)}, but the product's is {shape}")
    *batch, m, _ = shape
    column_major = stored(c, "out").transposed
    return Product(
        m,
        b.shape[-1],
        a.shape[-1] * codes[0],
        batch[0] if batch else 1,
        column_major,
        stored(a, "a", column_major),
        stored(b, "b", column_major),
        stored(c, "out", column_major),
        b.shape[0] if grouped else 0,
    )
