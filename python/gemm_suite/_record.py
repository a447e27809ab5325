"""Writes the products that PyTorch runs as a suite file."""

from __future__ import annotations

import csv
import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._matmul import element_of, view_of
from ._product import Stored, View, stored
from ._scales import kind_of
from ._types import usual_types

if TYPE_CHECKING:
    import torch

HEADER = "m,n,k,types,transposes,lda,ldb,batch,stride_a,stride_b,alpha,beta,epilogue,scales,accum,groups,label"
# Where a and b stand among each operator's arguments. What is added comes before them.
FIRST_FACTOR = {
    "mm": 0,
    "bmm": 0,
    "_scaled_mm": 0,
    "_grouped_mm": 0,
    "addmm": 1,
    "_addmm_activation": 1,
    "baddbmm": 1,
}

Row = tuple[object, ...]
PLAIN = ("none", "", 0)  # scales, accum and groups


def as_run(view: View) -> Stored:
    """PyTorch first copies what BLAS cannot take."""
    try:
        return stored(view, "")
    except ValueError:
        return Stored(False, view.shape[-1], view.shape[-1] * view.shape[-2])


def row_of(a: View, b: View, types: str, alpha: float, beta: float) -> Row:
    left, right = as_run(a), as_run(b)
    transposes = "nt"[left.transposed] + "nt"[right.transposed]
    batch = a.shape[0] if len(a.shape) == 3 else 1
    strides = (left.stride, right.stride) if batch > 1 else ("", "")
    sizes = (a.shape[-2], b.shape[-1], a.shape[-1])
    return (*sizes, types, transposes, left.ld, right.ld, batch, *strides, alpha, beta)


def scaled_columns(args: Any, kwargs: Any) -> Row | None:
    """From epilogue on, unless the suite lacks that kind of scales."""
    names = ("a", "b", "scale_a", "scale_b", "bias", "scale_result", "out_dtype", "use_fast_accum")
    given = dict(zip(names, args, strict=False)) | kwargs
    (m, k), n = given["a"].shape, given["b"].shape[1]
    kind = kind_of((m, n, k), view_of(given["scale_a"]), view_of(given["scale_b"]))
    if kind is None or element_of(given["scale_a"]) != "float32":
        return None
    epilogue = "none" if given.get("bias") is None else "bias"
    return (epilogue, kind, "fast" if given.get("use_fast_accum") else "", 0)


class Recording:
    def __init__(self) -> None:
        self.calls: Counter[Row] = Counter()
        self.omitted: dict[Row, set[str]] = {}

    def add(self, operator: str, args: Any, kwargs: Any, result: torch.Tensor) -> None:
        import torch

        first = FIRST_FACTOR[operator]
        a, b = args[first : first + 2]
        if a.numel() == 0 or b.numel() == 0:
            return
        types = usual_types(element_of(a), element_of(result))
        if types is None or a.dtype != b.dtype or {a.layout, b.layout} != {torch.strided}:
            what = f"{operator} of {element_of(a)} and {element_of(b)} to {element_of(result)}"
            return warnings.warn(f"not recorded: {what}, which the suite lacks", stacklevel=1)
        if operator == "_grouped_mm" and (a.dim(), b.dim()) != (2, 3):
            what = f"{operator} of {a.dim()} and {b.dim()} dimensions"
            return warnings.warn(f"not recorded: {what}, which the suite lacks", stacklevel=1)
        if types == "f32" and a.is_cuda and uses_tf32():
            types = "tf32"
        beta = kwargs.get("beta", 1) if first else 0
        is_bias = beta != 0 and args[0].shape != result.shape
        row = row_of(view_of(a), view_of(b), types, kwargs.get("alpha", 1), 0 if is_bias else beta)
        if operator == "_grouped_mm":
            return self.count((*row, "none", "none", "", b.shape[0]), set())
        activation = "gelu" if kwargs.get("use_gelu") else "relu"
        activates = operator == "_addmm_activation"
        extras = {"bias": is_bias, "activation": activates, "scales": operator == "_scaled_mm"}
        # The plain product is for kernels without the epilogue.
        self.count((*row, "none", *PLAIN), {name for name, has in extras.items() if has})
        if is_bias and beta == 1 and args[0].numel() == args[0].shape[-1:].numel() == b.shape[-1]:
            self.count((*row, f"bias_{activation}" if activates else "bias", *PLAIN), set())
        if operator == "_scaled_mm" and (scaled := scaled_columns(args, kwargs)):
            self.count((*row, *scaled), set())

    def count(self, row: Row, omitted: set[str]) -> None:
        self.calls[row] += 1
        self.omitted.setdefault(row, set()).update(omitted)

    def label(self, row: Row) -> str:
        omitted = " and ".join(sorted(self.omitted[row]))
        calls = f"{self.calls[row]} call{'s' * (self.calls[row] > 1)}"
        return f"{calls}; {omitted} left out" if omitted else calls

    def write(self, path: Path) -> None:
        with path.open("w", newline="", encoding="utf-8") as file:
            rows = ((*row, self.label(row)) for row in self.calls)
            csv.writer(file, lineterminator="\n").writerows([HEADER.split(","), *rows])


def uses_tf32() -> bool:
    import torch

    matmul = torch.backends.cuda.matmul
    if hasattr(matmul, "fp32_precision"):  # Once that is set, reading allow_tf32 raises.
        return bool(matmul.fp32_precision == "tf32")
    return bool(matmul.allow_tf32)


def watcher(on_product: Callable[[str, Any, Any, Any], None]) -> Any:
    from torch.utils._python_dispatch import TorchDispatchMode

    class Watcher(TorchDispatchMode):  # type: ignore[misc]
        def __torch_dispatch__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
            kwargs = kwargs or {}
            operator = func.overloadpacket.__name__.removesuffix("_")
            if func.namespace == "aten" and operator in FIRST_FACTOR:
                result = func(*args, **kwargs)
                on_product(operator, args, kwargs, result)
                return result
            with self:  # In inference mode, linear and matmul arrive whole.
                result = func.decompose(*args, **kwargs)
            return func(*args, **kwargs) if result is NotImplemented else result

    return Watcher()


@contextmanager
def record(path: str | os.PathLike[str]) -> Iterator[None]:
    """Writes each distinct product that PyTorch runs inside the block, backward ones too.

    The file is for --suite. It is left as it was if the block raises or runs no product.
    """
    file = Path(path).absolute()
    if not file.parent.is_dir():
        raise FileNotFoundError(f"there is no folder {file.parent}")
    recording = Recording()
    with watcher(recording.add):
        yield
    if not recording.calls:
        raise ValueError("PyTorch ran no product that the suite has, so nothing was written")
    recording.write(file)
