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

from ._operators import FIRST_FACTOR, Arguments, NoSuchProductError, Row, rows_of

if TYPE_CHECKING:
    import torch


class Recording:
    def __init__(self) -> None:
        self.calls: Counter[Row] = Counter()
        self.omitted: dict[Row, set[str]] = {}

    def add(self, operator: str, given: Arguments, result: torch.Tensor) -> None:
        try:
            rows = rows_of(operator, given, result)
        except NoSuchProductError as call:
            return warnings.warn(f"not recorded: {call}, which the suite lacks", stacklevel=1)
        for row, omitted in rows.items():
            self.calls[row] += 1
            self.omitted.setdefault(row, set()).update(omitted)

    def label(self, row: Row) -> str:
        omitted = " and ".join(sorted(self.omitted[row]))
        calls = f"{self.calls[row]} call{'s' * (self.calls[row] > 1)}"
        return f"{calls}; {omitted} left out" if omitted else calls

    def write(self, path: Path) -> None:
        with path.open("w", newline="", encoding="utf-8") as file:
            rows = ((*row, self.label(row)) for row in self.calls)
            csv.writer(file, lineterminator="\n").writerows([(*Row._fields, "label"), *rows])


def watcher(on_product: Callable[[str, Arguments, Any], None]) -> Any:
    from torch.utils._python_dispatch import TorchDispatchMode

    class Watcher(TorchDispatchMode):  # type: ignore[misc]
        def __torch_dispatch__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
            kwargs = kwargs or {}
            operator = func.overloadpacket.__name__.removesuffix("_")
            if func.namespace == "aten" and operator in FIRST_FACTOR:
                result = func(*args, **kwargs)
                names = (argument.name for argument in func._schema.arguments)
                on_product(operator, dict(zip(names, args, strict=False)) | kwargs, result)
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
