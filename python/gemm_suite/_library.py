"""The C API of libgemm.so."""

import ctypes
import threading
from collections.abc import Callable
from ctypes import c_char_p, c_float, c_int, c_int64, c_size_t, c_void_p
from functools import cache, partial

from . import _installation
from ._product import Product
from ._scales import Scaling
from ._types import EPILOGUES

ROW_MAJOR, NO_TRANS = 101, 111  # each followed by its opposite
FIRST_FAILURE = 100  # lower statuses name a bad argument


class Call(ctypes.Structure):
    """gemm_call"""

    _fields_ = (
        ("size", c_size_t),
        ("kernel", c_char_p),
        *((name, c_int) for name in ("types", "layout", "trans_a", "trans_b")),
        *((name, c_int64) for name in ("m", "n", "k", "batch")),
        *((name, c_float) for name in ("alpha", "beta")),
        *(("a", c_void_p), ("a_steps", c_int64 * 2)),
        *(("b", c_void_p), ("b_steps", c_int64 * 2)),
        *(("c", c_void_p), ("c_steps", c_int64 * 2)),
        ("stream", c_void_p),
        ("epilogue", c_int),
        ("bias", c_void_p),
        *(("d", c_void_p), ("d_steps", c_int64 * 2)),
        *((name, c_int) for name in ("scales", "fast_accum")),
        *(("scale_a", c_void_p), ("scale_a_steps", c_int64 * 3)),
        *(("scale_b", c_void_p), ("scale_b_steps", c_int64 * 3)),
        ("groups", c_int64),
        ("offsets", c_void_p),
        *((name, c_int) for name in ("out", "weights")),
        ("weight_group", c_int64),
        *((name, c_void_p) for name in ("block_scale_a", "block_scale_b", "zero_points")),
        ("packed_weights", c_void_p),
    )


def call_of(
    kernel: str,
    types: int,
    p: Product,
    epilogue: str = "none",
    scaling: Scaling | None = None,
    fast_accum: bool = False,
) -> Call:
    """Without its addresses, its scalars and its stream."""
    layouts = (ROW_MAJOR + p.column_major, NO_TRANS + p.a.transposed, NO_TRANS + p.b.transposed)
    call = Call(ctypes.sizeof(Call), kernel.encode(), types, *layouts, p.m, p.n, p.k, p.batch)
    call.a_steps, call.b_steps, call.c_steps, call.d_steps = (
        (x.ld, x.stride) for x in (p.a, p.b, p.c, p.c)
    )
    call.epilogue, call.fast_accum, call.groups = EPILOGUES.index(epilogue), fast_accum, p.groups
    if scaling:
        call.scales, call.scale_a_steps, call.scale_b_steps = scaling
    return call


@cache
def library() -> ctypes.CDLL:
    gemm = ctypes.CDLL(str(_installation.find("libgemm.so")))
    gemm.gemm_last_error.restype = c_char_p
    return gemm


def failure(status: int) -> Exception:
    message = library().gemm_last_error().decode(errors="replace")
    return (ValueError if status < FIRST_FAILURE else RuntimeError)(message)


class Context:
    """A gemm_context on the current device. Hold its lock while you fill a call in and run it."""

    def __init__(self) -> None:
        self.handle = c_void_p()
        self.lock = threading.Lock()
        if status := library().gemm_create(ctypes.byref(self.handle)):
            raise failure(status)

    def launcher(self, call: Call) -> Callable[[], int]:
        """Runs the call as it is filled in by then, and returns its status."""
        return partial(library().gemm_run_ex, self.handle, ctypes.byref(call))

    def load_tuning(self, path: bytes) -> None:
        with self.lock:
            if status := library().gemm_load_tuning(self.handle, path):
                raise failure(status)


CONTEXTS: dict[int | None, Context] = {}


def context(gpu: int | None) -> Context:
    """That GPU must be current. All threads get one context, which lasts for graphs' sake."""
    return CONTEXTS.get(gpu) or CONTEXTS.setdefault(gpu, Context())
