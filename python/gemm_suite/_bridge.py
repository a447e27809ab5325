"""What libgemm_python.so calls. The structures mirror python/pack/bridge.hpp."""

import ctypes
import faulthandler
import gc
import importlib
import json
import os
import shlex
import signal
import sys
import sysconfig
import textwrap
import traceback
from collections.abc import Callable
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_float, c_int32, c_int64, c_void_p
from pathlib import Path

from . import _launch, _versions
from ._dlpack import CPU, CUDA, Matrix
from ._kernel import Kernel
from ._launch import Refusal
from ._source import Source
from ._types import F32, I32, TYPES, Element, Types

IMPORT_SECONDS = 120
LIBRARY_FOLDER: str = sysconfig.get_config_var("LIBDIR")
# Conda's python3 gives its library folder, with a later C++ library, to all that it loads.
LACKS_LIBRARIES = (
    "python3 imports the file, but this program cannot; "
    f"try LD_LIBRARY_PATH={shlex.quote(LIBRARY_FOLDER)}"
)


class Operand(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("shape", c_int64 * 2),
        ("strides", c_int64 * 2),
        ("groups", c_int64),
        ("group_stride", c_int64),
    )


class Call(ctypes.Structure):
    _fields_ = (
        ("kernel", c_char_p),
        ("is_set_up", c_int32),
        ("gpu", c_int32),
        ("epilogue", c_char_p),
        ("a", Operand),
        ("b", Operand),
        ("output", Operand),
        ("c", Operand),
        ("bias", c_void_p),
        ("bias_length", c_int64),
        ("scales", c_char_p),
        ("scale_a", Operand),
        ("scale_b", Operand),
        ("offsets", c_void_p),
        ("fast_accum", c_int32),
        ("alpha", c_float),
        ("beta", c_float),
        ("stream", c_void_p),
        ("result", c_void_p),
        ("result_ld", c_int64),
    )


Entry = CFUNCTYPE(c_int32, POINTER(Call))


class Table(ctypes.Structure):
    _fields_ = (
        ("file", c_char_p),
        ("prepare", Entry),
        ("launch", Entry),
        ("identify", Entry),
        ("error", c_char_p),
        ("versions", c_char_p),
        ("code_hash", c_char_p),
    )


def launch_of(call: Call, types: Types) -> _launch.Launch:
    device = (CPU, 0) if call.gpu < 0 else (CUDA, call.gpu)

    def matrix(operand: Operand, element: Element) -> Matrix:
        shape, strides = tuple(operand.shape), tuple(operand.strides)
        if operand.groups:
            shape, strides = (operand.groups, *shape), (operand.group_stride, *strides)
        return Matrix(operand.data, shape, strides, element, device)

    def vector(address: int | None, length: int, element: Element) -> Matrix | None:
        return Matrix(address, (length,), (1,), element, device) if address else None

    return _launch.Launch(
        a=matrix(call.a, types.input),
        b=matrix(call.b, types.input),
        c=matrix(call.output, types.output),
        alpha=call.alpha,
        beta=call.beta,
        stream=call.stream or 0,
        epilogue=call.epilogue.decode(),
        bias=vector(call.bias, call.bias_length, types.output),
        addend=matrix(call.c, types.output),
        scales=call.scales.decode(),
        scale_a=matrix(call.scale_a, F32) if call.scale_a.data else None,
        scale_b=matrix(call.scale_b, F32) if call.scale_b.data else None,
        fast_accum=bool(call.fast_accum),
        offsets=vector(call.offsets, call.b.groups, I32),
    )


def explain(error: BaseException) -> str:
    """The exception, then the traceback from the user's code on."""
    if isinstance(error, Refusal):
        return str(error)
    report = traceback.TracebackException.from_exception(error)
    ours = (os.path.dirname(__file__), os.path.dirname(importlib.__file__), "<frozen ")
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(ours)]
    headline = f"{type(error).__name__}: {error}".partition("\n")[0]
    details = textwrap.indent("".join(report.format()).rstrip(), "    ")
    return f"{headline}\n{details}" if "\n" in details else headline


def describe(file: str) -> None:
    """Prints a file's kernels, and how to start this Python inside another program."""
    answer = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    faulthandler.dump_traceback_later(IMPORT_SECONDS, exit=True)
    source = Source(Path(file))
    try:
        source.load()
        description = {
            "executable": sys.executable,
            "library": f"{LIBRARY_FOLDER}/libpython{sysconfig.get_config_var('LDVERSION')}.so.1.0",
            "kernels": [
                {"name": k.name, "types": k.types} | k.declarations for k in source.kernels
            ],
        }
    except BaseException as error:  # noqa: BLE001
        description = {"error": explain(error)}
    json.dump(description, answer)
    answer.close()
    os._exit(0)  # The file may have started threads that never end.


class Pack:
    """Serves one file, whose kernels the program knows from describe()."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.source = Source(Path(os.fsdecode(table.file)))
        self.kernels: dict[bytes, Kernel] = {}  # by "<types>/<name>"
        self.failure: str | None = None
        self.results: dict[int, _launch.Result] = {}  # by the address of the output
        table.prepare = self.entry(self.prepare)
        table.launch = self.entry(self.launch)
        table.identify = self.entry(self.identify)
        self.load()

    def entry(self, action: Callable[[Call], None]) -> object:
        def guarded(call: "ctypes._Pointer[Call]") -> int:
            try:
                action(call.contents)
            except BaseException as error:  # noqa: BLE001
                self.table.error = explain(error).encode(errors="backslashreplace")
                return 1
            return 0

        return Entry(guarded)

    def load(self) -> None:
        packs.append(self)
        operators = _versions.custom_operators()
        try:
            self.source.load()
        except (ImportError, OSError) as error:
            self.failure = f"{LACKS_LIBRARIES}: {explain(error)}"
        except BaseException as error:  # noqa: BLE001
            self.failure = explain(error)
        self.kernels = {f"{k.types}/{k.name}".encode(): k for k in self.source.kernels}
        sources = [pack.source for pack in packs]
        if clash := _versions.redefined_operator(operators) or _versions.shared_module(sources):
            for pack in packs:
                pack.failure = clash

    def kernel_of(self, call: Call) -> Kernel:
        if self.failure is not None:
            raise Refusal(self.failure)
        if call.kernel not in self.kernels:
            raise Refusal(f"imported again, the file has no kernel {call.kernel.decode()}")
        return self.kernels[call.kernel]

    def prepare(self, call: Call) -> None:
        """Before a problem's first launch."""
        arrays = importlib.import_module(self.kernel_of(call).arrays)
        self.results.clear()
        if arrays.__name__ == "torch" and call.gpu >= 0:
            arrays.cuda.empty_cache()
        # Walking PyTorch's objects would stall a launch for longer than the GPU is held for it.
        gc.collect()
        gc.freeze()

    def launch(self, call: Call) -> None:
        kernel = self.kernel_of(call)
        launch = launch_of(call, TYPES[kernel.types])
        self.results.pop(launch.c.address, None)
        with self.source.active():
            if call.is_set_up and kernel.set_up:
                return _launch.set_up(kernel, kernel.set_up, launch)
            result = _launch.multiply(kernel, launch)
        if result:
            self.results[launch.c.address] = result
            call.result, call.result_ld = result.array.address, result.leading_dimension

    def identify(self, _: Call) -> None:
        self.table.versions = self.source.versions().encode()
        self.table.code_hash = self.source.code_hash().encode()


packs: list[Pack] = []


def connect(table_address: int) -> None:
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # An interrupt is no error of the kernel's.
    Pack(Table.from_address(table_address))
