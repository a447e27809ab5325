"""PyTorch's grouped and scaled products as a pack, to compare ours with.

gemm_bench --suite=moe --types=bf16 --against=examples/torch_peers.py --pair=auto:torch
gemm_bench --suite=scaled --against=examples/torch_peers.py --pair=auto:torch
"""

import gemm_suite
import torch
from torch import Tensor


@gemm_suite.kernel(
    "torch", types="bf16", transposes=["nt", "nn"], alignment=16, architectures=(90, 100)
)
def grouped(a: Tensor, b: Tensor, offsets: Tensor) -> Tensor:
    return torch._grouped_mm(a, b, offs=offsets)


@gemm_suite.kernel(
    "torch",
    types="e4m3",
    transposes="nt",
    scales=["tensor", "row", "block"],
    fast_accum="also",
    multiples=(4, 16, 512),
    alignment=16,
    architectures=(90, 90),
)
def scaled(a: Tensor, b: Tensor, scale_a: Tensor, scale_b: Tensor, fast_accum: bool) -> Tensor:
    return torch._scaled_mm(
        a, b, scale_a, scale_b, out_dtype=torch.bfloat16, use_fast_accum=fast_accum
    )
