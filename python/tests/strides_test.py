"""Strided arrays as BLAS arguments, run through the C API on the host."""

import itertools

import numpy as np
import pytest
from gemm_suite._library import call_of, context
from gemm_suite._product import View, product_of, stored


def offsets(rows, cols, strides):
    return [i * strides[0] + j * strides[1] for i in range(rows) for j in range(cols)]


def test_a_view_is_refused_only_if_no_leading_dimension_describes_it():
    for rows, cols, *strides in itertools.product(range(4), range(4), range(6), range(6)):
        by_rows = [(False, ld, (ld, 1)) for ld in range(max(cols, 1), 6)]
        by_cols = [(True, ld, (1, ld)) for ld in range(max(rows, 1), 6)]
        wanted = offsets(rows, cols, strides)
        right = [(t, ld) for t, ld, s in by_rows + by_cols if offsets(rows, cols, s) == wanted]
        if right:
            assert stored(View((rows, cols), strides), "a")[:2] in right
        else:
            with pytest.raises(ValueError, match="contiguous"):
                stored(View((rows, cols), strides), "a")


def operand(random, batch, rows, cols):
    """Of whole numbers, in either layout, with padding."""
    transposed, padding = random.integers(2), random.integers(3)
    lines, length = (cols, rows) if transposed else (rows, cols)
    array = random.integers(-4, 5, (*batch, lines, length + padding)).astype(np.float32)
    return array[..., :length].swapaxes(-1, -2) if transposed else array[..., :length]


def test_every_layout_gives_the_product():
    random = np.random.default_rng(1)
    for _ in range(500):
        m, n, k = random.integers(1, 5, 3).tolist()
        batch_a, batch_b = ([(), (1,), (3,)][i] for i in random.integers(3, size=2))
        a, b = operand(random, batch_a, m, k), operand(random, batch_b, k, n)
        c = operand(random, np.broadcast_shapes(batch_a, batch_b), m, n)
        expected = 2 * a @ b - c
        views = (View(x.shape, [step // 4 for step in x.strides]) for x in (a, b, c))
        call = call_of("cpu_reference", 0, product_of(*views))
        call.a, call.b, call.c = (x.ctypes.data for x in (a, b, c))
        call.alpha, call.beta = 2, -1
        assert context(None).launcher(call)() == 0
        np.testing.assert_array_equal(c, expected)
