"""What libgemm_python.so calls. The structures mirror python/pack/bridge.hpp."""

import ctypes
import gc
import importlib
import os
import sys
import textwrap
import traceback
from collections.abc import Callable, Iterable
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_double, c_float, c_int32, c_int64, c_void_p
from pathlib import Path
from typing import Any

from . import _autotune, _launch, _operation, _side, _source
from ._dlpack import CPU, CUDA, Matrix
from ._expected import BadOperation, is_lack_of_memory
from ._kernel import Kernel
from ._launch import Refusal
from ._types import ELEMENTS

DONE, FAULT, DECLINED, LACKING, WRONG, BAD_OPERATION, NO_MEMORY = range(7)


class Array(ctypes.Structure):
    _fields_ = (
        ("role", c_char_p),
        ("element", c_char_p),
        ("data", c_void_p),
        ("dimensions", c_int64),
        ("shape", c_int64 * 3),
        ("strides", c_int64 * 3),
    )


class Call(ctypes.Structure):
    _fields_ = (
        ("kernel", c_char_p),
        ("problem", c_char_p),
        ("config", c_char_p),
        ("is_set_up", c_int32),
        ("gpu", c_int32),
        ("arrays", POINTER(Array)),
        ("array_count", c_int64),
        ("epilogue", c_char_p),
        ("scales", c_char_p),
        ("weights", c_char_p),
        ("weight_group", c_int64),
        ("fast_accum", c_int32),
        ("alpha", c_float),
        ("beta", c_float),
        ("stream", c_void_p),
        ("result", c_void_p),
        ("result_ld", c_int64),
    )


class Request(ctypes.Structure):
    _fields_ = (
        ("action", c_char_p),
        ("kernel", c_char_p),
        ("sizes", c_int64 * 3),
        ("seed", ctypes.c_uint64),
        ("gpu", c_int32),
        ("set", c_int64),
        ("turn", c_int64),
        ("stream", c_void_p),
        ("answer", c_double),
    )


Entry = CFUNCTYPE(None, POINTER(Call))
RequestEntry = CFUNCTYPE(None, POINTER(Request))


class Table(ctypes.Structure):
    _fields_ = (
        ("kernels", c_char_p),
        ("prepare", Entry),
        ("launch", Entry),
        ("operate", RequestEntry),
        ("status", c_int32),
        ("error", c_char_p),
        ("versions", c_char_p),
        ("code_hash", c_char_p),
        ("configs", c_char_p),
        ("host_us", c_double),
    )


def listing(kernels: Iterable[Kernel]) -> list[dict[str, object]]:
    return [{"name": k.name, "types": k.types} | k.declarations for k in kernels]


def launch_of(call: Call) -> _launch.Launch:
    device = (CPU, 0) if call.gpu < 0 else (CUDA, call.gpu)
    arrays = {
        x.role.decode(): Matrix(
            x.data,
            tuple(x.shape[: x.dimensions]),
            tuple(x.strides[: x.dimensions]),
            ELEMENTS[x.element.decode()],
            device,
        )
        for x in call.arrays[: call.array_count]
    }
    names = {name: getattr(call, name).decode() for name in ("epilogue", "scales", "weights")}
    numbers = {name: getattr(call, name) for name in ("alpha", "beta", "weight_group")}
    stream = call.stream or 0
    others = {"addend": arrays["c"], "stream": stream, "fast_accum": bool(call.fast_accum)}
    output = arrays.get("d", arrays["c"])
    return _launch.Launch(
        call.problem.decode(),
        arrays["a"],
        arrays["b"],
        output,
        call.gpu,
        stream,
        arrays | names | numbers | others,
    )


def explain(error: BaseException) -> str:
    """The exception, then the traceback from the user's code on."""
    if isinstance(error, BadOperation) and error.__cause__:
        return f"{error}: {explain(error.__cause__)}"
    if isinstance(
        error, Refusal | _autotune.Declined | _side.Trespass | BadOperation | _operation.WrongResult
    ):
        return str(error)
    report = traceback.TracebackException.from_exception(error)
    ours = (os.path.dirname(__file__), os.path.dirname(importlib.__file__), "<frozen ")
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(ours)]
    headline = f"{type(error).__name__}: {error}".partition("\n")[0]
    if _side.checkout and isinstance(error, ImportError | FileNotFoundError):
        headline += (
            " (this side has only its own checkout's files; gemm_compare's --build makes more)"
        )
    details = textwrap.indent("".join(report.format()).rstrip(), "    ")
    return f"{headline}\n{details}" if "\n" in details else headline


def status_of(error: BaseException) -> int:
    """A missing module or file is the machine's fault as likely as the kernel's."""
    statuses = {
        _autotune.Declined: DECLINED,
        ImportError | OSError: LACKING,
        _operation.WrongResult: WRONG,
        BadOperation: BAD_OPERATION,
    }
    if is_lack_of_memory(error):
        return NO_MEMORY
    return next((status for kind, status in statuses.items() if isinstance(error, kind)), FAULT)


class Pack:
    """Serves one file, which it imports when a kernel is first needed."""

    problem: bytes | None = None  # of the last launch, unless a plan has been made since

    def __init__(self, file: Path, table: Table) -> None:
        self.file, self.table = file, table
        self.earlier_modules: set[str] | None = None  # than its own, once it is loaded
        self.module_count = 0
        self.kernels: dict[bytes, Kernel] = {}  # by "<types>/<name>"
        self.failure: str | None = None
        self.results: dict[int, _launch.Result] = {}  # by the address of the output
        # What `prepare` returned for one problem, by the kernel and the address of b.
        self.prepared: dict[tuple[bytes, int], object] = {}
        self.prepared_for = b""
        self.choices: dict[tuple[bytes, bytes, bytes], _autotune.Choice] = {}
        self.trial: _operation.Trial | None = None
        table.prepare = Entry(self.guarded(self.prepare))
        table.launch = Entry(self.guarded(self.launch))
        table.operate = RequestEntry(self.guarded(self.operate))

    def guarded(self, action: Callable[[Any], None]) -> Callable[[Any], None]:
        def entry(call: Any) -> None:
            self.table.status = DONE
            try:
                action(call.contents)
            except BaseException as error:  # noqa: BLE001
                cause = self.failure or explain(error)
                self.table.error = cause.encode(errors="backslashreplace")
                self.table.status = status_of(error)

        return entry

    def load(self) -> None:
        self.earlier_modules = set(sys.modules)
        try:
            self.kernels = {f"{k.types}/{k.name}".encode(): k for k in _source.load(self.file)}
        except BaseException as error:  # noqa: BLE001
            self.failure = explain(error)

    def kernel_of(self, call: Call | Request) -> Kernel:
        if self.earlier_modules is None:
            self.load()
        if call.kernel not in self.kernels:
            raise ImportError(f"imported again, the file has no kernel {call.kernel.decode()}")
        return self.kernels[call.kernel]

    def prepare(self, call: Call) -> None:
        """Before a plan's first launch."""
        arrays = importlib.import_module(self.kernel_of(call).arrays)
        _autotune.take_over(on_gpu=call.gpu >= 0)
        Pack.problem = None
        self.results.clear()
        if arrays.__name__ == "torch" and call.gpu >= 0:
            arrays.cuda.empty_cache()
        # Walking PyTorch's objects would stall a launch for longer than the GPU is held for it.
        gc.collect()
        gc.freeze()

    def launch(self, call: Call) -> None:
        kernel = self.kernel_of(call)
        launch = launch_of(call)
        self.results.pop(launch.c.address, None)
        # torch.compile would generalize from other problems, and after eight stop compiling.
        if call.problem != Pack.problem and "torch._dynamo" in sys.modules:
            sys.modules["torch._dynamo"].reset()
        Pack.problem = call.problem
        weights = (call.kernel, launch.b.address)
        if call.is_set_up and kernel.set_up:
            _autotune.current = _autotune.Choice(_autotune.DEFAULT)
            if call.problem != self.prepared_for:
                self.prepared, self.prepared_for = {}, call.problem
            self.prepared[weights] = _launch.set_up(kernel, kernel.set_up, launch)
            return
        launch.arguments["prepared"] = self.prepared.get(weights)
        plan = (call.kernel, call.problem, call.config)
        choice = _autotune.current = self.choices.get(plan) or _autotune.Choice(plan[2].decode())
        if kernel.operation:
            assert self.trial
            number = c_int64.from_address(launch.c.address).value
            result, self.table.host_us = None, self.trial.launch(number, launch.stream)
        else:
            result, self.table.host_us = _launch.multiply(kernel, launch)
        self.table.configs = None
        if plan not in self.choices:
            self.after_first_launch(choice)
            self.choices[plan] = choice
        if result:
            self.results[launch.c.address] = result
            call.result, call.result_ld = result.array.address, result.leading_dimension

    def operate(self, request: Request) -> None:
        """A step of the one trial that is open. No autotuner is ours but the kernel's."""
        action, stream = request.action.decode(), request.stream or 0
        _autotune.current = None
        if action in ("open", "close"):
            self.trial = None
        if action == "open":
            kernel = self.kernel_of(request)
            self.trial = _operation.Trial(kernel, request.sizes[:], request.seed, request.gpu)
            request.answer = self.trial.set_bytes()
        elif self.trial:
            arguments = {
                "grow": (request.set,),
                "stage": (request.set, request.turn),
                "write": (stream,),
                "launch_peer": (request.set, stream),
                "check": (stream,),
            }
            try:
                request.answer = getattr(self.trial, action)(*arguments.get(action, ())) or 0
            except _operation.WrongResult as wrong:
                request.answer = wrong.step
                raise

    def after_first_launch(self, choice: _autotune.Choice) -> None:
        """By now the kernel has imported and read what it needs, and met its autotuners."""
        _side.require_own_files()
        if self.module_count != len(sys.modules):
            self.module_count = len(sys.modules)
            modules = _source.own_modules(besides=self.earlier_modules or ())
            self.table.code_hash = _source.code_hash(modules.values()).encode()
            self.table.versions = _source.versions(self.kernels.values()).encode()
        if not choice.wanted:
            self.table.configs = " ".join(choice.alternatives()).encode()
