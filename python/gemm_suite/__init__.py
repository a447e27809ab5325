"""Verify, time and gate GEMM kernels written in Python, and call the suite's own kernels."""

from ._kernel import kernel
from ._matmul import load_tuning, matmul, swap_linear
from ._record import record
from ._verify import VerificationError, verify

__all__ = [
    "VerificationError",
    "kernel",
    "load_tuning",
    "matmul",
    "record",
    "swap_linear",
    "verify",
]
