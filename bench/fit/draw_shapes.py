#!/usr/bin/env python3
"""Prints a suite of seeded random products, to fit the cost models on or to judge them by."""

import argparse
import random
from collections.abc import Iterator
from itertools import count, cycle, islice

# The bytes of an element, and about the FLOP that a Hopper GPU does in a microsecond.
TYPES = {"bf16": (2, 7e8), "f16": (2, 7e8), "tf32": (4, 3.5e8), "e4m3": (1, 1.4e9)}
BYTES_PER_US = 3e6
LAUNCH_US = 4
SHORTEST_US, LONGEST_US = 5, 2000
MOST_BYTES = 2**30
# Types, epilogue and scales.
FEATURES = (
    ("bf16", "bias", "none"),
    ("e4m3", "none", "block"),
    ("bf16", "bias_gelu", "none"),
    ("bf16", "none", "none"),
    ("e4m3", "none", "row"),
    ("bf16", "swiglu", "none"),
    ("e4m3", "none", "block"),
)


def is_worth_timing(m: int, n: int, k: int, types: str) -> bool:
    size, flop_per_us = TYPES[types]
    moved = size * (m * k + k * n + m * n)
    us = LAUNCH_US + max(2 * m * n * k / flop_per_us, moved / BYTES_PER_US)
    return SHORTEST_US <= us <= LONGEST_US and moved <= MOST_BYTES


def draw_sizes(draw: random.Random, types: str) -> tuple[int, int, int]:
    """Multiples of 8, log-uniform up to 32768, and for K up to 131072."""
    while True:
        m, n, k = (8 * round(most ** draw.random()) for most in (4096, 4096, 16384))
        if is_worth_timing(m, n, k, types):
            return m, n, k


def rows(seed: int) -> Iterator[str]:
    """Every 24 rows hold each type with each of the transposes and betas."""
    draw = random.Random(seed)
    yield "m,n,k,types,transposes,beta"
    for row in count():
        types = ("bf16", "f16", "tf32")[row % 3]
        m, n, k = draw_sizes(draw, types)
        yield f"{m},{n},{k},{types},{('nn', 'nt', 'tn', 'tt')[row // 3 % 4]},{row // 12 % 2}"


def layer_rows(seed: int) -> Iterator[str]:
    """As a model's layers: any number of tokens, and widths in multiples of 128."""
    draw = random.Random(seed)
    yield "m,n,k,types,transposes,epilogue,scales"
    for types, epilogue, scales in cycle(FEATURES):
        while True:
            m = 4 * round(4096 ** draw.random() ** 0.5)
            n, k = (128 * round(3 * 64 ** draw.random()) for _ in range(2))
            if is_worth_timing(m, n, k, types):
                break
        yield f"{m},{n},{k},{types},nt,{epilogue},{scales}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int)
    parser.add_argument("count", type=int)
    parser.add_argument("--layers", action="store_true", help="with epilogues and FP8 scales")
    arguments = parser.parse_args()
    if not 1 <= arguments.count <= 10_000:
        parser.error("count must be from 1 to 10000, which is the most that a suite holds")
    lines = (layer_rows if arguments.layers else rows)(arguments.seed)
    print(*islice(lines, 1 + arguments.count), sep="\n")


if __name__ == "__main__":
    main()
