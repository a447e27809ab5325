"""The C API of libgemm.so."""

import ctypes
import threading
from ctypes import c_char_p, c_float, c_int, c_int64, c_size_t, c_void_p
from functools import cache

from . import _installation
from ._product import Product
from ._scales import Scaling
from ._types import EPILOGUES

ROW_MAJOR, NO_TRANS = 101, 111  # each followed by its opposite
FIRST_FAILURE = 100  # lower statuses name a bad argument


class Stored(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("ld", c_int64), ("stride", c_int64))


class ScaleArray(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        *((name, c_int64) for name in ("line_step", "k_step", "stride")),
    )


class Call(ctypes.Structure):
    """gemm_call"""

    _fields_ = (
        ("size", c_size_t),
        ("kernel", c_char_p),
        *((name, c_int) for name in ("types", "layout", "trans_a", "trans_b")),
        *((name, c_int64) for name in ("m", "n", "k", "batch")),
        *((name, c_float) for name in ("alpha", "beta")),
        *((name, Stored) for name in ("a", "b", "c")),
        ("stream", c_void_p),
        ("epilogue", c_int),
        ("bias", c_void_p),
        ("d", Stored),
        *((name, c_int) for name in ("scales", "fast_accum")),
        *((name, ScaleArray) for name in ("scale_a", "scale_b")),
        ("groups", c_int64),
        ("offsets", c_void_p),
    )


@cache
def library() -> ctypes.CDLL:
    gemm = ctypes.CDLL(str(_installation.find("libgemm.so")))
    gemm.gemm_last_error.restype = c_char_p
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
        epilogue: str = "none",
        bias: int = 0,
        *,
        scales: tuple[Scaling, int, int] | None = None,
        fast_accum: bool = False,
        offsets: int = 0,
    ) -> None:
        a, b, c = (
            Stored(at, x.ld, x.stride) for at, x in zip(addresses, (p.a, p.b, p.c), strict=True)
        )
        layouts = (ROW_MAJOR + p.column_major, NO_TRANS + p.a.transposed, NO_TRANS + p.b.transposed)
        call = Call(
            ctypes.sizeof(Call),
            kernel.encode(),
            types,
            *layouts,
            p.m,
            p.n,
            p.k,
            p.batch,
            *scalars,
            a,
            b,
            c,
            stream,
        )
        if epilogue != "none":
            call.epilogue, call.bias, call.d = EPILOGUES.index(epilogue), bias, c
        if scales:
            scaling, of_a, of_b = scales
            call.scales = scaling.kind
            call.scale_a, call.scale_b = ScaleArray(of_a, *scaling.a), ScaleArray(of_b, *scaling.b)
        call.fast_accum, call.groups, call.offsets = fast_accum, p.groups, offsets
        with self.lock:
            status = library().gemm_run_ex(self.handle, ctypes.byref(call))
        check(status)


@cache
def context(device: object) -> Context:
    """That device must be current. Its context lasts as long as the process, for graphs' sake."""
    return Context()
