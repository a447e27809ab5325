"""Multiplies PyTorch tensors through ctypes: python3 torch_ctypes.py path/to/libgemm.so"""

import ctypes
import sys
from collections.abc import Sequence
from ctypes import c_char_p, c_float, c_int, c_int64, c_void_p

import torch

TYPES = {torch.float32: 0, torch.float16: 3, torch.bfloat16: 4}
ROW_MAJOR, NO_TRANS, TRANS = 101, 111, 112


def stored(shape: Sequence[int], strides: Sequence[int]) -> tuple[int, int]:
    """The transpose flag and leading dimension that describe a view without copying it."""
    rows, cols = shape
    row_stride, col_stride = strides
    if rows == 0 or cols == 0:
        return NO_TRANS, max(cols, 1)
    # No step is ever taken along a size of 1, so PyTorch leaves any stride there.
    if (cols == 1 or col_stride == 1) and (rows == 1 or row_stride >= cols):
        return NO_TRANS, cols if rows == 1 else row_stride
    if (rows == 1 or row_stride == 1) and col_stride >= rows:
        return TRANS, col_stride
    raise ValueError("neither rows nor columns are contiguous: call .contiguous() first")


class Gemm:
    """A gemm_context on the current device."""

    def __init__(self, path: str) -> None:
        self.library = ctypes.CDLL(path)
        self.library.gemm_last_error.restype = c_char_p
        self.library.gemm_run.argtypes = [
            *(c_void_p, c_char_p, c_int, c_int, c_int, c_int),  # context to trans_b
            *(c_int64, c_int64, c_int64),  # m, n, k
            *(c_float, c_void_p, c_int64, c_void_p, c_int64),  # alpha, a, lda, b, ldb
            *(c_float, c_void_p, c_int64, c_void_p),  # beta, c, ldc, stream
        ]
        self.context = c_void_p()
        self.check(self.library.gemm_create(ctypes.byref(self.context)))

    def check(self, status: int) -> None:
        if status != 0:
            raise RuntimeError(self.library.gemm_last_error().decode())

    def close(self) -> None:
        self.library.gemm_destroy(self.context)

    def matmul(self, a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
        """a @ b, on PyTorch's current stream."""
        (m, k), (b_rows, n) = a.shape, b.shape
        if k != b_rows or a.dtype != b.dtype or not (a.is_cuda and b.is_cuda):
            raise ValueError("a and b must be on the GPU, of one type, and of shapes that fit")
        trans_a, lda = stored(a.shape, a.stride())
        trans_b, ldb = stored(b.shape, b.stride())
        c = a.new_empty((m, n))
        self.check(
            self.library.gemm_run(
                *(self.context, None, TYPES[a.dtype], ROW_MAJOR, trans_a, trans_b, m, n, k),
                *(1.0, a.data_ptr(), lda, b.data_ptr(), ldb, 0.0, c.data_ptr(), max(n, 1)),
                torch.cuda.current_stream().cuda_stream,
            )
        )
        return c


def main() -> int:
    if len(sys.argv) != 2:
        print(__doc__, file=sys.stderr)
        return 2
    if not torch.cuda.is_available():
        print("There is no GPU.", file=sys.stderr)
        return 4
    gemm = Gemm(sys.argv[1])
    with torch.cuda.stream(torch.cuda.Stream()):
        for dtype in TYPES:
            x = torch.randn(300, 512, dtype=dtype, device="cuda")
            weight = torch.randn(768, 512, dtype=dtype, device="cuda")
            tolerance = 2 * torch.finfo(dtype).eps
            for name, a in {"x": x, "one row": x.as_strided((1, 512), (0, 1))}.items():
                expected = (a.double() @ weight.double().T).to(dtype)
                result = gemm.matmul(a, weight.T)
                torch.testing.assert_close(result, expected, rtol=tolerance, atol=1e-3)
                print(f"{dtype}: {name} @ weight.T matches float64")
    gemm.close()
    return 0


if __name__ == "__main__":
    sys.exit(main())
