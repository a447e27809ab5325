"""One call of a kernel's function, on the harness's operands."""

import functools
import importlib
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from ._dlpack import Borrowed, Matrix, borrow
from ._kernel import Callee, Kernel
from ._product import leading_dimension


class Refusal(Exception):
    """Found by the harness, so that a traceback would add nothing."""


@dataclass(frozen=True)
class Launch:
    problem: str
    a: Matrix
    b: Matrix
    c: Matrix  # the output
    gpu: int  # -1 for the host
    stream: int
    arguments: dict[str, object]  # by the parameter that takes each; absent operands are None


@dataclass(frozen=True)
class Result:
    """A returned product, in C's layout."""

    array: Borrowed
    leading_dimension: int


def view(matrix: Matrix, arrays: Any) -> object:
    """PyTorch also takes a bare capsule, which spares it the protocol's questions about streams."""
    if arrays.__name__ == "numpy":
        return arrays.asarray(matrix)
    return arrays.from_dlpack(matrix.__dlpack__() if arrays.__name__ == "torch" else matrix)


@functools.cache
def stream_of(gpu: int, handle: int, cuda: Any) -> object:
    return cuda.ExternalStream(handle, gpu) if handle else cuda.default_stream(gpu)


@contextmanager
def on_stream(gpu: int, handle: int, arrays: Any) -> Iterator[None]:
    """Between launches, PyTorch is on the default stream."""
    if gpu < 0 or arrays.__name__ != "torch":
        yield
        return
    arrays.cuda.set_stream(stream_of(gpu, handle, arrays.cuda))
    try:
        yield
    finally:
        arrays.cuda.set_stream(stream_of(gpu, 0, arrays.cuda))


def as_result(array: Borrowed, c: Matrix, column_major: bool) -> Result:
    """Converting or transposing it outside the clock would do some of the kernel's work."""
    if array.device != c.device:
        raise Refusal("it returned an array on another device than its operands")
    if not array.holds(c.element):
        raise Refusal(f"it returned {array.element_name()}, but C is {c.element.name}")
    if array.shape != c.shape:
        raise Refusal(f"it returned the shape {array.shape}, but the output's is {c.shape}")
    strides = array.strides or (c.shape[1], 1)
    order = -1 if column_major else 1
    ld = leading_dimension(c.shape[::order], strides[::order])
    if ld is None:
        layout = "column-major" if column_major else "row-major"
        raise Refusal(f"it returned the strides {strides}, but C is {layout}")
    return Result(array, ld)


def call(callee: Callee, launch: Launch, arrays: Any) -> tuple[object, float]:
    """What it returns, and its microseconds on the host."""
    operands = [view(x, arrays) for x in (launch.a, launch.b, launch.c)[: callee.operands]]
    given = {name: launch.arguments.get(name) for name in callee.features}
    if "out_dtype" in given:
        given["out_dtype"] = getattr(arrays, launch.c.element.name)
    features = {name: view(x, arrays) if isinstance(x, Matrix) else x for name, x in given.items()}
    start = time.perf_counter()
    returned = callee.function(*operands, **features)
    return returned, (time.perf_counter() - start) * 1e6


def set_up(kernel: Kernel, callee: Callee, launch: Launch) -> object:
    arrays = importlib.import_module(kernel.arrays)
    with on_stream(launch.gpu, launch.stream, arrays):
        return call(callee, launch, arrays)[0]


def multiply(kernel: Kernel, launch: Launch) -> tuple[Result | None, float]:
    """No result if the product is in C; and the function's microseconds on the host."""
    arrays = importlib.import_module(kernel.arrays)
    with on_stream(launch.gpu, launch.stream, arrays):
        returned, host_us = call(kernel.launcher, launch, arrays)
        if hasattr(returned, "__dlpack__"):
            array = borrow(returned, None if launch.gpu < 0 else launch.stream, arrays)
            if array.address == launch.c.address:
                return None, host_us
            return as_result(array, launch.c, kernel.declarations["column_major"]), host_us
    if kernel.launcher.operands == 2:
        raise Refusal(f"it takes no c, and returned {type(returned).__name__}, not an array")
    return None, host_us
