#!/usr/bin/env python3
"""Prints a suite of seeded random products, to fit the cost models on or to judge them by."""

import argparse
import random
from collections.abc import Iterator
from itertools import count, islice

# The bytes of an element, and about the FLOP that a Hopper GPU does in a microsecond.
TYPES = {"bf16": (2, 7e8), "f16": (2, 7e8), "tf32": (4, 3.5e8)}
BYTES_PER_US = 3e6
LAUNCH_US = 4
SHORTEST_US, LONGEST_US = 5, 2000
MOST_BYTES = 2**30


def draw_sizes(draw: random.Random, types: str) -> tuple[int, int, int]:
    """Multiples of 8, log-uniform up to 32768, and for K up to 131072."""
    size, flop_per_us = TYPES[types]
    while True:
        m, n, k = (8 * round(most ** draw.random()) for most in (4096, 4096, 16384))
        moved = size * (m * k + k * n + m * n)
        us = LAUNCH_US + max(2 * m * n * k / flop_per_us, moved / BYTES_PER_US)
        if SHORTEST_US <= us <= LONGEST_US and moved <= MOST_BYTES:
            return m, n, k


def rows(seed: int) -> Iterator[str]:
    """Every 24 rows hold each type with each of the transposes and betas."""
    draw = random.Random(seed)
    for row in count():
        types = list(TYPES)[row % 3]
        m, n, k = draw_sizes(draw, types)
        yield f"{m},{n},{k},{types},{('nn', 'nt', 'tn', 'tt')[row // 3 % 4]},{row // 12 % 2}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int)
    parser.add_argument("count", type=int)
    arguments = parser.parse_args()
    if not 1 <= arguments.count <= 10_000:
        parser.error("count must be from 1 to 10000, which is the most that a suite holds")
    print("m,n,k,types,transposes,beta", *islice(rows(arguments.seed), arguments.count), sep="\n")


if __name__ == "__main__":
    main()
