"""PyTorch's grouped FP8 product, which takes only row scales, as a pack to compare ours with.

gemm_bench --suite=moe --types=e4m3 --against=examples/torch_grouped_fp8.py --pair=auto:torch
"""

import gemm_suite
import torch
from torch import Tensor


@gemm_suite.kernel(
    "torch",
    types="e4m3",
    transposes="nt",
    scales="row",
    fast_accum="also",
    multiples=(1, 16, 16),
    alignment=16,
    architectures=(90, 90),
)
def scaled_grouped(
    a: Tensor, b: Tensor, scale_a: Tensor, scale_b: Tensor, offsets: Tensor, fast_accum: bool
) -> Tensor:
    return torch._scaled_grouped_mm(
        a,
        b,
        scale_a[:, 0],
        scale_b[:, 0],
        offs=offsets,
        out_dtype=torch.bfloat16,
        use_fast_accum=fast_accum,
    )
