#!/usr/bin/env python3
"""Prints a suite of seeded random products, to fit the cost model on or to judge it by."""

import argparse
import csv
import math
import random
import sys

Row = dict[str, int | str]
Sizes = tuple[int, int, int]

# The bytes of an element, and about the FLOP that a Hopper GPU does in a microsecond.
TYPES = {
    "bf16": (2, 7e8), "f16": (2, 7e8), "f16_f32": (2, 7e8), "tf32": (4, 3.5e8),
    "f32": (4, 5e7), "f32_split": (4, 1.8e8), "e4m3": (1, 1.3e9), "int8": (1, 1.4e9),
}  # fmt: skip
COLUMNS = "m n k types transposes beta batch epilogue scales accum weights weight_group groups out"
BYTES_PER_US, MOST_BYTES = 3e6, 2**31
SHORTEST_US, LONGEST_US = 0.1, 8000


class Draw(random.Random):
    def pick(self, **weights: float) -> str:
        return self.choices(list(weights), list(weights.values()))[0]

    def size(self, least: int, most: int, multiple: int = 8) -> int:
        """Log-uniform."""
        return multiple * max(1, round(least * math.pow(most / least, self.random()) / multiple))

    def width(self) -> int:
        """Of a layer."""
        if self.random() < 0.4:
            return self.choice((2, 2, 3, 5, 7)) << self.randint(7, 12)
        return self.size(256, 32768, self.choice((64, 128, 256)))

    def layer(self) -> Sizes:
        tokens = self.choice(
            (2 ** self.randint(0, 15), self.size(1, 32768, 1), self.size(64, 16384))
        )
        return tokens, self.width(), self.width()

    def anything(self) -> Sizes:
        unit = self.choice((8, 8, 8, 16, 64))
        return self.size(8, 32768, unit), self.size(8, 32768, unit), self.size(16, 131072, unit)

    def deep(self) -> Sizes:
        return self.size(16, 1024), self.size(16, 1024), self.size(2048, 131072)

    def shallow(self) -> Sizes:
        return self.size(128, 32768), self.size(128, 32768), self.size(8, 512)

    def middling(self) -> Sizes:
        return self.size(96, 1024), self.size(256, 16384), self.size(256, 16384)

    def ragged(self) -> Sizes:
        m, n, k = (self.size(1, 16384, self.choice((1, 1, 8))) for _ in range(3))
        return m, n, k

    def plain(self) -> Row:
        kinds = {
            self.anything: 45,
            self.deep: 13,
            self.shallow: 12,
            self.middling: 15,
            self.ragged: 15,
        }
        row: Row = dict(
            zip("mnk", self.choices(list(kinds), list(kinds.values()))[0](), strict=True)
        )
        row["types"] = self.pick(bf16=36, f16=18, tf32=22, f32=9, f32_split=9, f16_f32=4, e4m3=2)
        row["transposes"] = self.pick(nn=1, nt=1, tn=1, tt=1)
        row["beta"] = int(self.random() < 0.35)
        row["batch"] = self.size(2, 512, 1) if self.random() < 0.13 else 1
        return row

    def in_a_model(self) -> Row:
        row: Row = dict(zip("mnk", self.layer(), strict=True), types="bf16", transposes="nt")
        kind = self.pick(linear=26, gradient=10, fused=22, fp8=24, int8=4, weights=14)
        if kind == "linear":
            row["types"] = self.pick(bf16=10, f16=2, tf32=2, f32=1, f32_split=1)
            row["transposes"] = self.pick(nt=3, nn=1)
            row["beta"] = int(self.random() < 0.2)
        elif kind == "gradient":
            row |= {"m": row["k"], "k": row["m"], "transposes": "tn", "beta": self.randint(0, 1)}
            row["out"] = self.pick(own=4, f32=1)
        elif kind == "fp8":
            row |= {"types": "e4m3", "scales": self.pick(none=1, tensor=1, row=3, block=4)}
            row["accum"] = self.pick(default=3, fast=row["scales"] != "block")
            row["out"] = self.pick(own=20, f16=1, f32=1, e4m3=row["scales"] == "tensor")
        elif kind == "int8":
            row |= {"types": "int8", "scales": self.pick(none=1, row=2)}
        elif kind == "weights":
            row["weights"] = self.pick(int4=3, uint4=2, int8=1, e4m3=1, mxfp4=2, nvfp4=1)
            row["weight_group"] = (
                self.choice((128, 128, 32)) if "int" in str(row["weights"]) else ""
            )
        if kind == "fused" or (kind in ("fp8", "weights") and self.random() < 0.15):
            row["epilogue"] = self.pick(bias=4, bias_gelu=3, swiglu=3, bias_relu=1, bias_silu=1)
            row["out"] = "own"
        if row["transposes"] == "nt" and row["types"] in ("bf16", "e4m3") and self.random() < 0.14:
            row |= {"groups": self.size(4, 256, 4), "beta": 0, "out": "own"}
            row["epilogue"] = "swiglu" if row.get("epilogue") == "swiglu" else "none"
        return row

    def is_worth_timing(self, row: Row) -> bool:
        """Long products are rarer, as they take longer to time and differ less."""
        size, flop_per_us = TYPES[str(row["types"])]
        m, n, k, batch, groups = (
            int(row.get(name, 1)) for name in ("m", "n", "k", "batch", "groups")
        )
        moved = size * batch * (m * k + k * n * groups + m * n)
        us = max(2 * batch * m * n * k / flop_per_us, moved / BYTES_PER_US)
        return moved <= MOST_BYTES and SHORTEST_US <= us <= min(LONGEST_US, 200 / self.random())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int)
    parser.add_argument("count", type=int)
    parser.add_argument("--layers", action="store_true", help="only the products of models")
    arguments = parser.parse_args()
    if not 1 <= arguments.count <= 10_000:
        parser.error("count must be from 1 to 10000, which is the most that a suite holds")
    draw = Draw(arguments.seed)
    out = csv.DictWriter(sys.stdout, COLUMNS.split(), lineterminator="\n")
    out.writeheader()
    for _ in range(arguments.count):
        kind = draw.in_a_model if arguments.layers or draw.random() < 0.5 else draw.plain
        row = kind()
        while not draw.is_worth_timing(row):
            row = kind()
        out.writerow(row)


if __name__ == "__main__":
    main()
