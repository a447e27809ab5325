"""Verify, time and gate GEMM kernels written in Python, and call the suite's own kernels."""

from ._kernel import kernel
from ._matmul import matmul, swap_linear
from ._record import record
from ._verify import VerificationError, verify

__all__ = ["VerificationError", "kernel", "matmul", "record", "swap_linear", "verify"]
