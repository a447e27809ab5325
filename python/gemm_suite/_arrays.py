"""What a user's own operation needs of NumPy and of PyTorch, where the two differ."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

Array = Any


class NumPyArrays:
    def __init__(self) -> None:
        self.module: Any = importlib.import_module("numpy")

    def is_array(self, x: object) -> bool:
        return isinstance(x, self.module.ndarray | self.module.generic)

    def is_floating(self, x: Array) -> bool:
        return bool(x.dtype.kind == "f")

    def is_here(self, x: Array) -> bool:
        return True

    def form(self, x: Array) -> str:
        return f"{x.dtype} {tuple(x.shape)}"

    def address(self, x: Array) -> int:
        return int(x.ctypes.data) if isinstance(x, self.module.ndarray) else id(x)

    def cast(self, x: Array, element: str) -> Array:
        """Always a copy."""
        return self.module.array(x, dtype=element)

    def replica(self, x: Array) -> Array:
        return self.module.array(x)

    def assign(self, target: Array, source: Array) -> None:
        target[...] = source

    def differs(self, x: Array, y: Array) -> Array:
        return x.tobytes() != y.tobytes()

    def spoil(self, x: Array) -> None:
        if x.flags.writeable:
            x[...] = self.module.nan if self.is_floating(x) else 85

    def seed(self, seed: int) -> None:
        self.module.random.seed(seed)

    def wait(self) -> None:
        pass

    @contextmanager
    def computing_in(self, types: str) -> Iterator[None]:
        with self.module.errstate(all="ignore"):
            yield


class TorchArrays:
    def __init__(self, gpu: int) -> None:
        self.module: Any = importlib.import_module("torch")
        self.device = self.module.device("cpu") if gpu < 0 else self.module.device("cuda", gpu)

    def is_array(self, x: object) -> bool:
        return isinstance(x, self.module.Tensor)

    def is_floating(self, x: Array) -> bool:
        return bool(x.is_floating_point())

    def is_here(self, x: Array) -> bool:
        return bool(x.device == self.device)

    def form(self, x: Array) -> str:
        return f"{x.dtype} {tuple(x.shape)} with strides {x.stride()}"

    def address(self, x: Array) -> int:
        return int(x.data_ptr())

    def cast(self, x: Array, element: str) -> Array:
        return x.detach().to(getattr(self.module, element), copy=True)

    def memory_of(self, x: Array) -> Array:
        """From its first element to its last, whatever lies between."""
        span = 1 + sum((size - 1) * step for size, step in zip(x.shape, x.stride(), strict=True))
        return x.detach().as_strided((span if x.numel() else 0,), (1,))

    def replica(self, x: Array) -> Array:
        return self.memory_of(x).clone().as_strided(x.shape, x.stride())

    def assign(self, target: Array, source: Array) -> None:
        self.memory_of(target).copy_(self.memory_of(source))

    def differs(self, x: Array, y: Array) -> Array:
        bytes_ = self.module.uint8
        return (self.memory_of(x).view(bytes_) != self.memory_of(y).view(bytes_)).any()

    def spoil(self, x: Array) -> None:
        with self.module.inference_mode():
            x.fill_(float("nan") if self.is_floating(x) else 85)

    def seed(self, seed: int) -> None:
        self.module.manual_seed(seed)

    def wait(self) -> None:
        if self.device.type == "cuda":
            self.module.cuda.synchronize(self.device)

    @contextmanager
    def computing_in(self, types: str) -> Iterator[None]:
        """A file that lowers PyTorch's precision for its kernel must not lower its reference's."""
        matmul = self.module.backends.cuda.matmul
        wanted = {
            "fp32_precision": "tf32" if types == "tf32" else "ieee",
            "allow_fp16_accumulation": types == "f16_acc16",
        }
        before = {name: getattr(matmul, name) for name in wanted}
        try:
            for name, value in wanted.items():
                setattr(matmul, name, value)
            yield
        finally:
            for name, value in before.items():
                setattr(matmul, name, value)


Arrays = NumPyArrays | TorchArrays
