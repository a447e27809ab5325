"""The C API of libgemm.so."""

import ctypes
import threading
from ctypes import c_char_p, c_float, c_int, c_int64, c_void_p
from functools import cache

from . import _installation
from ._product import Product

ROW_MAJOR, NO_TRANS = 101, 111  # each followed by its opposite
FIRST_FAILURE = 100  # lower statuses name a bad argument


@cache
def library() -> ctypes.CDLL:
    gemm = ctypes.CDLL(str(_installation.find("libgemm.so")))
    gemm.gemm_last_error.restype = c_char_p
    matrix = (c_void_p, c_int64, c_int64)  # with its leading dimension and stride
    gemm.gemm_run_batched.argtypes = [
        *(c_void_p, c_char_p, c_int, c_int, c_int, c_int),  # context to trans_b
        *(c_int64, c_int64, c_int64),  # m, n, k
        *(c_float, *matrix, *matrix, c_float, *matrix),
        *(c_int64, c_void_p),  # batch, stream
    ]
    return gemm


def check(status: int) -> None:
    if status != 0:
        message = library().gemm_last_error().decode(errors="replace")
        raise (ValueError if status < FIRST_FAILURE else RuntimeError)(message)


class Context:
    """A gemm_context on the current device."""

    def __init__(self) -> None:
        self.handle = c_void_p()
        self.lock = threading.Lock()
        check(library().gemm_create(ctypes.byref(self.handle)))

    def run(
        self,
        kernel: str,
        types: int,
        p: Product,
        addresses: tuple[int, int, int],
        scalars: tuple[float, float] = (1, 0),
        stream: int = 0,
    ) -> None:
        (a, b, c), (alpha, beta) = addresses, scalars
        with self.lock:
            status = library().gemm_run_batched(
                *(self.handle, kernel.encode(), types, ROW_MAJOR + p.column_major),
                *(NO_TRANS + p.a.transposed, NO_TRANS + p.b.transposed, p.m, p.n, p.k),
                *(alpha, a, p.a.ld, p.a.stride, b, p.b.ld, p.b.stride),
                *(beta, c, p.c.ld, p.c.stride, p.batch, stream),
            )
        check(status)


@cache
def context(device: object) -> Context:
    """That device must be current. Its context lasts as long as the process, for graphs' sake."""
    return Context()
