"""PyTorch's own kernel for 4-bit weights, which it first repacks: gemm_try examples/my_int4.py"""

import gemm_suite
import torch


def repack(a: torch.Tensor, b: torch.Tensor, block_scale_b: torch.Tensor) -> tuple[object, object]:
    """PyTorch adds 8 to each code, has the first of a pair in the high bits, and adds an offset."""
    codes = b.T ^ 0x88
    packed = torch._convert_weight_to_int4pack(codes << 4 | codes >> 4, 8)
    return packed, torch.stack([block_scale_b, torch.zeros_like(block_scale_b)], -1).contiguous()


@gemm_suite.kernel(
    "my_int4", types="bf16", weights="int4", multiples=(1, 8, 128), alignment=16, prepare=repack
)
def my_int4(a: torch.Tensor, b: torch.Tensor, prepared: tuple[torch.Tensor, ...]) -> torch.Tensor:
    packed, scales = prepared
    return torch._weight_int4pack_mm(a, packed, 128, scales)
