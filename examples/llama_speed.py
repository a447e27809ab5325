"""Times a Llama of 8B's width with its linear layers swapped, beside PyTorch's own, on one GPU.

Usage: python examples/llama_speed.py
"""

import copy
import statistics
import time
from collections.abc import Callable
from functools import partial

import gemm_suite
import torch
from torch import Tensor, nn
from torch.nn import functional

LAYERS, WIDTH, HIDDEN, HEADS, KV_HEADS, HEAD, VOCABULARY = 4, 4096, 14336, 32, 8, 128, 128256
TOKENS, CONTEXT = 2048, 512

Action = Callable[[], object]


def rotated(x: Tensor, angles: Tensor) -> Tensor:
    low, high = x.chunk(2, -1)
    return x * angles[0] + torch.cat((-high, low), -1) * angles[1]


class Layer(nn.Module):  # type: ignore[misc, unused-ignore]
    def __init__(self) -> None:
        super().__init__()
        linear = partial(nn.Linear, bias=False)
        self.norms = nn.ModuleList(nn.RMSNorm(WIDTH) for _ in range(2))
        self.qkv = nn.ModuleList(linear(WIDTH, n * HEAD) for n in (HEADS, KV_HEADS, KV_HEADS))
        self.out = linear(HEADS * HEAD, WIDTH)
        self.gate, self.up = linear(WIDTH, HIDDEN), linear(WIDTH, HIDDEN)
        self.down = linear(HIDDEN, WIDTH)
        self.cache = nn.Buffer(torch.randn(2, 1, KV_HEADS, CONTEXT, HEAD))

    def forward(self, x: Tensor, angles: Tensor) -> Tensor:
        """A single token is the last of the context."""
        normed, is_prefill = self.norms[0](x), x.shape[1] > 1
        q, k, v = (each(normed).unflatten(-1, (-1, HEAD)).transpose(1, 2) for each in self.qkv)
        q, k = rotated(q, angles), rotated(k, angles)
        if not is_prefill:
            self.cache[0, :, :, -1:], self.cache[1, :, :, -1:] = k, v
            k, v = self.cache
        mixed = functional.scaled_dot_product_attention(
            q, k, v, is_causal=is_prefill, enable_gqa=True
        )
        x = x + self.out(mixed.transpose(1, 2).flatten(2))
        normed = self.norms[1](x)
        result: Tensor = x + self.down(functional.silu(self.gate(normed)) * self.up(normed))
        return result


class Llama(nn.Module):  # type: ignore[misc, unused-ignore]
    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Embedding(VOCABULARY, WIDTH)
        self.layers = nn.ModuleList(Layer() for _ in range(LAYERS))
        self.norm, self.head = nn.RMSNorm(WIDTH), nn.Linear(WIDTH, VOCABULARY, bias=False)
        angles = torch.arange(TOKENS)[:, None] * 5e5 ** -torch.linspace(0, 1, HEAD // 2).repeat(2)
        self.angles = nn.Buffer(torch.stack((angles.cos(), angles.sin())))

    def forward(self, tokens: Tensor) -> Tensor:
        x = self.embedding(tokens)
        for layer in self.layers:
            x = layer(x, self.angles[:, : tokens.shape[1]])
        logits: Tensor = self.head(self.norm(x))
        return logits


def compare(name: str, theirs: Action, ours: Action, calls: int, waits: bool = True) -> None:
    """In alternating bursts, so that both meet the card in one state."""
    seconds: dict[Action, list[float]] = {theirs: [], ours: []}
    for turn in range(24):
        for action in (theirs, ours)[:: -1 if turn % 2 else 1]:
            torch.cuda.synchronize()
            start = time.perf_counter()
            for _ in range(calls):
                action()
            if waits:
                torch.cuda.synchronize()
            seconds[action].append((time.perf_counter() - start) / calls)
    before, after = (1e6 * statistics.median(each[4:]) for each in seconds.values())
    print(f"{name:<32} {before:>12.1f} {after:>12.1f} {before / after:>8.3f}", flush=True)


def graph_of(action: Action) -> Action:
    action()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        action()
    replay: Action = graph.replay
    return replay


def train(model: Llama, tokens: Tensor) -> None:
    model.zero_grad()
    with torch.enable_grad():
        functional.cross_entropy(model(tokens)[0], tokens[0]).backward()


def compare_calls() -> None:
    for m, n, k in ((64, 64, 64), (16, 4096, 4096)):
        a, b = torch.randn(m, k).cuda().bfloat16(), torch.randn(n, k).cuda().bfloat16().T
        mm = partial(torch.mm, a, b)
        compare(f"host, {m}x{n}x{k}", mm, partial(gemm_suite.matmul, a, b), 50, waits=False)
        scales = {"scale_a": torch.rand(m, 1).cuda(), "scale_b": torch.rand(1, n).cuda()}
        fp8 = (x.to(torch.float8_e4m3fn) for x in (a, b))
        compare("  with row scales", mm, partial(gemm_suite.matmul, *fp8, **scales), 50, False)
    tall = torch.randn(2000, k).cuda().bfloat16()
    theirs, ours = (iter([tall[:m] for m in range(1, len(tall))]) for _ in range(2))
    calls = (lambda: torch.mm(next(theirs), b), lambda: gemm_suite.matmul(next(ours), b))
    compare("  with a new M each time", *calls, 50, False)


def compare_models() -> None:
    with torch.device("cuda"):
        theirs = Llama().bfloat16()
    ours = copy.deepcopy(theirs)
    gemm_suite.swap_linear(ours, f32="f32_split")
    tokens = torch.randint(VOCABULARY, (1, TOKENS)).cuda()
    prefill = [partial(model, tokens) for model in (theirs, ours)]
    decode = [partial(model, tokens[:, :1]) for model in (theirs, ours)]
    compare("eager decoding", decode[0], decode[1], 20)
    compare("decoding in a graph", graph_of(decode[0]), graph_of(decode[1]), 20)
    compare("prefill", prefill[0], prefill[1], 3)
    compare("training", partial(train, theirs, tokens), partial(train, ours, tokens), 1)
    theirs.float(), ours.float()
    compare("prefill in FP32, by f32_split", prefill[0], prefill[1], 1)


if __name__ == "__main__":
    print(f"{torch.cuda.get_device_name():<32} {'PyTorch, us':>12} {'ours, us':>12} {'speed':>8}")
    torch.set_grad_enabled(False)
    compare_calls()
    compare_models()
