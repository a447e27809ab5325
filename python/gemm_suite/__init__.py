"""Verify, time and gate GEMM kernels written in Python, and call the suite's own kernels."""

from ._kernel import kernel
from ._matmul import load_tuning, matmul, swap_linear
from ._packed import PackedWeights, pack_weights
from ._record import record
from ._verify import VerificationError, verify

__all__ = [
    "PackedWeights",
    "VerificationError",
    "kernel",
    "load_tuning",
    "matmul",
    "pack_weights",
    "record",
    "swap_linear",
    "verify",
]
