"""An autotuned Triton kernel, with the one decorator that the suite needs: gemm_try my_matmul.py"""
# mypy: allow-untyped-decorators

import gemm_suite
import torch
import triton
import triton.language as tl

CONFIGS = [
    triton.Config({"TILE_M": m, "TILE_N": n, "TILE_K": 64}, num_warps=warps, num_stages=stages)
    for m, n, warps, stages in ((128, 256, 8, 3), (128, 128, 4, 4), (64, 128, 4, 4))
]


@triton.autotune(CONFIGS, key=["m", "n", "k"])
@triton.jit
def multiply_tile(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    m: tl.tensor,
    n: tl.tensor,
    k: tl.tensor,
    TILE_M: tl.constexpr,
    TILE_N: tl.constexpr,
    TILE_K: tl.constexpr,
) -> None:
    """Both operands have K contiguous. Offsets have 64 bits, for matrices past 2^31 elements."""
    tiles_across = tl.cdiv(n, TILE_N)
    tile = tl.program_id(0).to(tl.int64)
    rows = tile // tiles_across * TILE_M + tl.arange(0, TILE_M)[:, None]
    cols = tile % tiles_across * TILE_N + tl.arange(0, TILE_N)[None, :]
    total = tl.zeros((TILE_M, TILE_N), tl.float32)
    for start in range(0, k, TILE_K):
        depth = start + tl.arange(0, TILE_K)
        along, down = depth[None, :], depth[:, None]
        left = tl.load(a + rows * k + along, (rows < m) & (along < k), other=0)
        right = tl.load(b + cols * k + down, (cols < n) & (down < k), other=0)
        total = tl.dot(left, right, total)
    tl.store(c + rows * n + cols, total, (rows < m) & (cols < n))


@gemm_suite.kernel("my_matmul", types=["bf16", "f16"], transposes="nt")
def my_matmul(a: torch.Tensor, b: torch.Tensor, c: torch.Tensor) -> None:
    (m, k), n = a.shape, b.shape[1]

    def grid(config: dict[str, int]) -> tuple[int]:
        return (triton.cdiv(m, config["TILE_M"]) * triton.cdiv(n, config["TILE_N"]),)

    multiply_tile[grid](a, b, c, m, n, k)
