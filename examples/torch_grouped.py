"""PyTorch's grouped product as a pack, to compare ours with.

gemm_bench --suite=moe --types=bf16 --against=examples/torch_grouped.py --pair=auto:torch
"""

import gemm_suite
import torch


@gemm_suite.kernel(
    "torch",
    types="bf16",
    transposes=["nt", "nn"],
    epilogues=["none", "swiglu"],
    alignment=16,
    architectures=(90, 100),
)
def grouped(a: torch.Tensor, b: torch.Tensor, offsets: torch.Tensor, epilogue: str) -> torch.Tensor:
    product = torch._grouped_mm(a, b, offs=offsets)
    if epilogue == "none":
        return product
    return torch.nn.functional.silu(product[:, 0::2]) * product[:, 1::2]
