"""Lends the harness's memory to an array library, and reads where that library's arrays lie."""

import ctypes
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p
from dataclasses import dataclass
from typing import Any

from ._types import Element

CPU, CUDA = 1, 2
CAPSULE_NAME = b"dltensor"
KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex", 6: "bool"}


class Tensor(ctypes.Structure):
    """DLManagedTensor."""

    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_index", c_int32),
        ("dimensions", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
        ("manager", c_void_p),
        ("deleter", c_void_p),
    )


class Loan(ctypes.Structure):
    """One allocation, so that the C library's free() can be its deleter."""

    _fields_ = (("tensor", Tensor), ("shape", c_int64 * 3), ("strides", c_int64 * 3))


libc = ctypes.CDLL(None)
calloc = ctypes.CFUNCTYPE(c_void_p, ctypes.c_size_t, ctypes.c_size_t)(("calloc", libc))
free = ctypes.cast(libc.free, c_void_p)
new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)
open_capsule = ctypes.PYFUNCTYPE(POINTER(Tensor), ctypes.py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


@dataclass(frozen=True)
class Matrix:
    """Memory that the harness owns. Strides are in elements."""

    address: int
    shape: tuple[int, ...]  # of one to three sizes
    strides: tuple[int, ...]
    element: Element
    device: tuple[int, int]

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.device

    def __dlpack__(self, **_: object) -> object:
        """The consumer works on the stream that wrote the operands, so nothing is waited for."""
        address = calloc(1, ctypes.sizeof(Loan))
        loan = Loan.from_address(address)
        loan.shape, loan.strides = self.shape, self.strides
        tensor = loan.tensor
        tensor.data, tensor.deleter = self.address, free
        tensor.device_type, tensor.device_index = self.device
        tensor.code, tensor.bits, tensor.lanes = self.element.dlpack_code, 8 * self.element.size, 1
        tensor.dimensions, tensor.shape, tensor.strides = len(self.shape), loan.shape, loan.strides
        return new_capsule(address, CAPSULE_NAME, None)

    @property
    def __array_interface__(self) -> dict[str, object]:
        """Before version 2.2, NumPy makes all that comes by DLPack read-only."""
        size = self.element.size
        return {
            "version": 3,
            "data": (self.address, False),
            "typestr": f"={KINDS[self.element.dlpack_code][0]}{size}",
            "shape": self.shape,
            "strides": tuple(stride * size for stride in self.strides),
        }


@dataclass(frozen=True)
class Borrowed:
    """An array of any library. Its memory lasts as long as this does."""

    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...] | None  # None if it is dense and row-major
    code: int
    bits: int
    device: tuple[int, int]
    capsule: object

    def holds(self, element: Element) -> bool:
        return (self.code, self.bits) == (element.dlpack_code, 8 * element.size)

    def element_name(self) -> str:
        return f"{KINDS.get(self.code, 'float')}{self.bits}"


def borrow(array: Any, stream: int | None, arrays: Any) -> Borrowed:
    """`stream` is None on the host. Otherwise the array's library makes it wait for the array."""
    if getattr(array, "requires_grad", False):
        array = array.detach()
    legacy_stream = 1
    if arrays.__name__ == "torch" and isinstance(array, arrays.Tensor):
        capsule = arrays.to_dlpack(array)  # That stream is PyTorch's current one.
    elif stream is not None and array.__dlpack_device__()[0] == CUDA:
        capsule = array.__dlpack__(stream=stream or legacy_stream)
    else:
        capsule = array.__dlpack__()
    tensor = open_capsule(capsule, CAPSULE_NAME).contents
    return Borrowed(
        (tensor.data or 0) + tensor.byte_offset,
        tuple(tensor.shape[: tensor.dimensions]),
        tuple(tensor.strides[: tensor.dimensions]) if tensor.strides else None,
        tensor.code,
        tensor.bits,
        (tensor.device_type, tensor.device_index),
        capsule,
    )
