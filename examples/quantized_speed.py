"""Times the suite's kernels for quantized weights and INT8 as a served model calls them.

Each time is the median of nine replays of a CUDA graph, over its calls. The calls take turns
among enough copies of the weights that none is still in L2.

Usage: python examples/quantized_speed.py
"""

import math
import statistics
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import gemm_suite
import torch
from torch import Tensor

LAYERS = ((10240, 8192), (8192, 8192), (57344, 8192), (8192, 28672))  # N and K of Llama 3 70B
TOKENS = (1, 16, 64, 256, 2048)
FORMATS = ("int4", "uint4", "mxfp4", "int8", "e4m3")
EXPERTS, EXPERT_SHAPES = 32, ((64, 5760, 2880), (256, 5760, 2880), (2048, 2880, 2880))  # gpt-oss
ROTATED_BYTES, LEAST_CALLS, REST_SECONDS = 200e6, 8, 0.02

Action = Callable[[], object]


def time_us(turns: Sequence[Action]) -> float:
    calls = list(turns) * math.ceil(LEAST_CALLS / len(turns))
    calls[0]()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for call in calls:
            call()
    times = []
    for _ in range(9):
        time.sleep(REST_SECONDS)
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        torch.cuda._sleep(400_000)  # until the host has enqueued the graph
        start.record()
        graph.replay()
        end.record()
        end.synchronize()
        times.append(1e3 * start.elapsed_time(end) / len(calls))
    return float(statistics.median(times))


def copies(x: Tensor) -> list[Tensor]:
    return [x.clone() for _ in range(math.ceil(ROTATED_BYTES / x.nbytes))]


def random_bytes(*shape: int, low: int = 0, high: int = 256) -> Tensor:
    return torch.randint(low, high, shape, dtype=torch.uint8)


def packed(weights: str, k: int, *lines: int) -> list[gemm_suite.PackedWeights]:
    """`lines` is N, after the number of experts if there are any."""
    more: dict[str, Any] = {"block_scale_b": torch.rand(*lines, math.ceil(k / 128)).bfloat16().mT}
    codes = random_bytes(*lines, k // 2)
    if weights == "uint4":
        more["zero_points"] = random_bytes(*lines, k // 128, high=16).mT
    elif weights == "mxfp4":
        more["block_scale_b"] = random_bytes(*lines, k // 32, low=120, high=128).mT
    elif weights == "int8":
        codes = random_bytes(*lines, k).view(torch.int8)
    elif weights == "e4m3":
        codes = torch.randn(*lines, k).to(torch.float8_e4m3fn)
        more = {"scale_b": torch.rand(1, *lines)}
    one = gemm_suite.pack_weights(codes.mT, weights=weights, dtype=torch.bfloat16, **more)
    return [one._replace(data=data) for data in copies(one.data)]


def matmul_us(x: Tensor, each: Sequence[Any], **options: Any) -> float:
    return time_us([partial(gemm_suite.matmul, x, w, **options) for w in each])


def show(name: str, times: dict[str, float]) -> None:
    print(f"{name:<24}", *(f"{key} {us:7.1f} " for key, us in times.items()), flush=True)


def time_layers() -> None:
    for n, k in LAYERS:
        weights: dict[str, Sequence[Any]] = {name: packed(name, k, n) for name in FORMATS}
        weights["bf16"] = copies(torch.randn(n, k).bfloat16().T)
        for m in TOKENS:
            x = torch.randn(m, k).bfloat16()
            show(f"{m}x{n}x{k}", {name: matmul_us(x, each) for name, each in weights.items()})


def time_experts() -> None:
    for m, n, k in EXPERT_SHAPES:
        x = torch.randn(m, k).bfloat16()
        offsets = torch.randint(EXPERTS, (m,)).bincount(minlength=EXPERTS).cumsum(0).int()
        each = {name: packed(name, k, EXPERTS, n) for name in ("int4", "mxfp4")}
        times = {name: matmul_us(x, each[name], offsets=offsets) for name in each}
        show(f"{m}x{n}x{k}, experts", times)


def time_int8() -> None:
    for n in (4096, 8192):
        x, w = (random_bytes(n, n).view(torch.int8) for _ in range(2))
        scales = {"scale_a": torch.rand(n, 1), "scale_b": torch.rand(1, n)}
        show(f"{n}x{n}x{n}", {"INT8 with row scales": matmul_us(x, copies(w.T), **scales)})


if __name__ == "__main__":
    print(f"{torch.cuda.get_device_name()}, in us")
    torch.set_default_device("cuda")
    torch.manual_seed(1)
    time_layers()
    time_experts()
    time_int8()
