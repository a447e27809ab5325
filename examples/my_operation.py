"""PyTorch's product of 4-bit weights, as an operation with its own inputs and reference.

gemm_try my_operation.py --shapes=16x8192x8192
"""

import gemm_suite
import torch
from torch import Tensor

GROUP = 128


def inputs(m: int, n: int, k: int, seed: int) -> tuple[Tensor, ...]:
    """PyTorch's own generator has been seeded too."""
    x = torch.randn(m, k, device="cuda").bfloat16()
    codes = torch.randint(16, (n, k), device="cuda", dtype=torch.uint8)
    scales, zeros = (torch.rand(2, k // GROUP, n, device="cuda") / 64).bfloat16()
    return x, codes, scales, zeros


def reference(x: Tensor, codes: Tensor, scales: Tensor, zeros: Tensor) -> Tensor:
    weights = (codes.T.to(x.dtype) - 8).unflatten(0, (-1, GROUP))
    return x @ (weights * scales[:, None] + zeros[:, None]).flatten(0, 1)


def pack(codes: Tensor, scales: Tensor, zeros: Tensor) -> tuple[Tensor, Tensor]:
    packed = torch._convert_weight_to_int4pack(codes[:, ::2] << 4 | codes[:, 1::2], 8)
    return packed, torch.stack([scales, zeros], dim=-1)


@gemm_suite.kernel(
    "int4", types="bf16", multiples=(1, 8, GROUP), inputs=inputs, reference=reference, prepare=pack
)
def int4(x: Tensor, packed: Tensor, scales_and_zeros: Tensor) -> Tensor:
    return torch._weight_int4pack_mm(x, packed, GROUP, scales_and_zeros)
