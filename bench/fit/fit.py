#!/usr/bin/env python3
"""Learns the cost model's coefficients from tuning logs. It needs PyTorch, and no GPU."""

import argparse
import io
import json
import subprocess
import sys
import zlib
from dataclasses import dataclass
from pathlib import Path

import torch
from model import Estimator, Searches

EXIT_WORSE, EXIT_USAGE = 1, 2
MARK = "// Written by gemm_fit"


@dataclass
class Search:
    problem: str
    gpu: str
    capability: int
    chosen: int  # the default choice's row, or -1 if it was not timed
    columns: tuple[torch.Tensor, ...]

    def kind(self) -> str:
        for feature in ("weights", "groups", "epilogue"):
            if f"/{feature}:" in self.problem:
                return feature
        return self.problem.split("/")[0]

    def is_held_out(self) -> bool:
        """An eighth of the sizes, with their transposes."""
        m, n, k = self.problem.split("/")[2].split("x")
        return zlib.crc32(" ".join([*sorted((m, n)), k]).encode()) % 8 == 0

    def regret(self) -> float:
        measured_us = self.columns[0]
        return float(measured_us[self.chosen] / measured_us.min()) - 1


def read_logs(paths: list[str]) -> list[Search]:
    describe = Path(sys.argv[0]).with_name("gemm_describe")
    described = subprocess.run([describe, *paths], stdout=subprocess.PIPE, check=False)
    if described.returncode != 0:
        sys.exit(EXIT_USAGE)
    stream = io.BytesIO(described.stdout)
    searches = []
    for line in stream:
        about = json.loads(line)
        rows, widths = about.pop("rows"), about.pop("widths")
        numbers = torch.frombuffer(
            bytearray(stream.read(4 * rows * sum(widths))), dtype=torch.float32
        )
        searches.append(Search(**about, columns=numbers.view(rows, -1).split(widths, 1)))
    return searches


def stack(searches: list[Search]) -> Searches:
    counts = torch.tensor([len(search.columns[0]) for search in searches])[:, None]
    places = torch.arange(int(counts.max()))
    real = places < counts
    rows = counts.cumsum(0) - counts + places * real
    measured, estimated, modelled, model, *features = (
        torch.cat(column)[rows] for column in zip(*(s.columns for s in searches), strict=True)
    )
    first = (measured, estimated, estimated - modelled, model.long())
    return Searches(real, *(column[..., 0] for column in first), *features)


def report(title: str, searches: list[Search], regrets: list[float]) -> float:
    """Prints a table by GPU and by kind of problem, and returns the mean."""
    groups: dict[str, list[float]] = {}
    for name in (lambda s: s.gpu, Search.kind, lambda _: "all"):
        for key, regret in sorted(zip(map(name, searches), regrets, strict=True)):
            groups.setdefault(key, []).append(regret)
    print(f"\n{title:<28} Searches  Mean regret  Over 8%   Worst")
    for key, part in groups.items():
        mean, over = sum(part) / len(part), sum(regret > 0.08 for regret in part)
        print(f"{key:<28} {len(part):>8} {mean:>12.2%} {over:>8} {max(part):>7.1%}", flush=True)
    return sum(regrets) / max(1, len(regrets))


def source_text(estimator: Estimator, fitted: list[Search]) -> str:
    rows = [[f"{number:.4e}F" for number in row] for row in estimator.rows()]
    gpus = ", ".join(sorted({json.dumps(search.gpu) for search in fitted}))
    lines = [
        f"{MARK}, from {len(fitted)} searches on {gpus}.",
        f"{sum(map(len, rows))}, {fitted[0].capability},",
    ]
    return "\n".join([*lines, *(",".join(row) + "," for row in rows), ""])


def run(logs: list[str], out: Path | None, passes: int) -> int:
    if out and out.exists() and not MARK.encode().startswith(out.read_bytes()[: len(MARK)]):
        raise ValueError(f"--out names {out}, which gemm_fit did not write; choose another")
    if out and not out.parent.is_dir():
        raise ValueError(f"--out names {out}, whose folder does not exist")
    searches = read_logs(logs)
    fitted = [search for search in searches if not search.is_held_out()]
    held_out = [search for search in searches if search.is_held_out()]
    if passes == 0 and searches:
        timed = [search for search in searches if search.chosen >= 0]
        report("The default choice", timed, [search.regret() for search in timed])
        print(f"It was not timed in {len(searches) - len(timed)} other searches")
        return 0
    if not fitted or not held_out:
        raise ValueError(f"the logs have {len(fitted)} searches to fit and {len(held_out)} to hold out; "
                         "survey more shapes")  # fmt: skip
    if len({search.capability for search in searches}) > 1:
        raise ValueError(
            "the logs are of GPUs with different compute capabilities; give those of one"
        )
    others = stack(held_out)
    before = report("Held out, before", held_out, others.regrets(others.estimated_us).tolist())
    torch.manual_seed(1)
    estimator = Estimator(stack(fitted), passes)
    after = report("Held out, after", held_out, others.regrets(estimator.us(others)).tolist())
    if not after <= before:
        print("\nThe new coefficients choose worse on the shapes held out, so nothing is written")
        return EXIT_WORSE
    if out:
        out.write_text(source_text(estimator, fitted), encoding="ascii")
    return 0


def main() -> int:
    parser = argparse.ArgumentParser("gemm_fit", description=__doc__)
    parser.add_argument(
        "logs", nargs="+", help="of gemm_survey or gemm_tune --log, from one architecture"
    )
    parser.add_argument(
        "--out", type=Path, help="where the coefficients go: kernels/cost/learned.inc"
    )
    parser.add_argument(
        "--steps",
        type=int,
        default=300,
        help="passes over the searches; 0 only scores the built-in model",
    )
    arguments = parser.parse_args()
    if arguments.steps < 0:
        parser.error("--steps must not be negative")
    try:
        return run(arguments.logs, arguments.out, arguments.steps)
    except (OSError, ValueError) as error:
        print(f"gemm_fit: {error}", file=sys.stderr)
        return EXIT_USAGE


if __name__ == "__main__":
    sys.exit(main())
