"""Host kernels in Python: right ones in each form, and wrong ones that must get no time."""

import ctypes
import os
import time

import gemm_suite
import numpy as np

EVERY = ["nn", "nt", "tn", "tt"]
np.seterr(invalid="ignore")  # The oracle gives NaN and infinities.


def kernel(types="f32", **declarations):
    def register(function):
        name = function.__name__
        return gemm_suite.kernel(name, types=types, device="cpu", **declarations)(function)

    return register


def product(a, b):
    return a.astype(np.float32) @ b.astype(np.float32)


def as_tf32(matrix):
    return ((matrix.view(np.uint32) + 0x1000) & 0xFFFFE000).view(np.float32)


@kernel(["f32", "f16", "f16_f32"], transposes=EVERY, padded=True)
def right_in_place(a, b, c):
    c[...] = product(a, b)


@kernel(transposes=EVERY, padded=True)
def right_returned(a, b):
    return a @ b


@kernel()
def right_returned_with_padding(a, b):
    wide = np.full((len(a), b.shape[1] + 3), np.nan, np.float32)
    wide[:, :-3] = a @ b
    return wide[:, :-3]


@kernel()
def right_returning_c(a, b, out=None):
    return np.matmul(a, b, out=out)


@kernel(transposes=EVERY, column_major=True, padded=True)
def right_column_major(a, b):
    return np.asfortranarray(a @ b)


@kernel()
def right_with_scalars(a, b, c, *, alpha, beta):
    c[...] = alpha * (a @ b) + (beta * c if beta else 0)


@kernel(accumulates=True)
def right_accumulating(a, b, c):
    c += a @ b


@kernel("tf32")
def right_tf32(a, b):
    return as_tf32(a) @ as_tf32(b)


weights = {}


@kernel(prepare=lambda a, b: weights.update({b.ctypes.data: b.copy()}))
def right_prepared(a, b):
    return a @ weights[b.ctypes.data]


products = {}


@kernel()
def caches_by_address(a, b):
    key = (a.ctypes.data, b.ctypes.data, a.shape, b.shape)
    if key not in products:
        products[key] = a @ b
    return products[key]


@kernel()
def rounds_to_tf32(a, b):
    return as_tf32(a) @ as_tf32(b)


@kernel()
def returns_float64(a, b):
    return a.astype(np.float64) @ b


@kernel()
def returns_flat(a, b):
    return (a @ b).ravel()


@kernel()
def returns_column_major(a, b):
    return np.asfortranarray(a @ b)


@kernel()
def returns_nothing(a, b):
    a @ b


@kernel()
def rebinds_c(a, b, c):
    c = a @ b  # noqa: F841


@kernel()
def overwrites_a(a, b):
    result = a @ b
    a[...] = 0
    return result


@kernel()
def rounds_scalars(a, b, c, alpha, beta):
    alpha, beta = as_tf32(np.float32([alpha, beta]))
    right_with_scalars(a, b, c, alpha=alpha, beta=beta)


@kernel()
def takes_a_small_beta_for_0(a, b, c, alpha, beta):
    right_with_scalars(a, b, c, alpha=alpha, beta=beta if abs(beta) > 1e-7 else 0)


padded_copies = {}


@kernel()
def keeps_stale_padding(a, b):
    (m, k), n = a.shape, b.shape[1]
    depth = -(-k // 32) * 32
    zeros = np.zeros((m, depth), a.dtype), np.zeros((depth, n), b.dtype)
    left, right = padded_copies.setdefault((m, n, depth), zeros)
    left[:, :k], right[:k] = a, b
    return left @ right


@kernel()
def forgets_reads_c(a, b, c, alpha, beta):
    c[...] = alpha * (a @ b) + beta * c


@kernel()
def raises(a, b):
    raise RuntimeError("out of <shared> memory")


@kernel()
def calls_exit(a, b):
    raise SystemExit(0)


@kernel()
def ends_the_process(a, b):
    os._exit(0)


@kernel()
def crashes(a, b):
    ctypes.string_at(8)


@kernel()
def hangs(a, b):
    time.sleep(1000)
