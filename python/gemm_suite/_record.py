"""Writes the products that PyTorch runs as a suite file."""

from __future__ import annotations

import csv
import os
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ._operators import Entry, Row
from ._watch import watch


def calls(count: int) -> str:
    return f"{count} call{'s' * (count > 1)}"


def write(file: Path, entries: dict[Entry, int]) -> None:
    counts: Counter[Row] = Counter()
    weights: Counter[Row] = Counter()  # in which each call counts once
    omitted: dict[Row, set[str]] = defaultdict(set)
    for entry, count in entries.items():
        counts[entry.row] += count
        weights[entry.row] += 0 if entry.is_twin else count
        omitted[entry.row].update(entry.omitted)
    with file.open("w", newline="", encoding="utf-8") as text:
        table = csv.writer(text, lineterminator="\n")
        table.writerow((*Row._fields, "calls", "label"))
        for row, count in counts.items():
            remark = f"; {' and '.join(sorted(omitted[row]))} left out" if omitted[row] else ""
            table.writerow((*row, weights[row], calls(count) + remark))


@contextmanager
def record(path: str | os.PathLike[str]) -> Iterator[None]:
    """Writes each distinct product that PyTorch runs inside the block, backward ones too.

    The file is for --suite. It is left as it was if the block raises or runs no product.
    One warning at the end counts the calls that have no row.
    """
    file = Path(path).absolute()
    if not file.parent.is_dir():
        raise FileNotFoundError(f"there is no folder {file.parent}")
    with watch() as seen:
        yield
    entries = {each: count for each, count in seen.items() if isinstance(each, Entry)}
    if entries:
        write(file, entries)
    if missed := [f"{each} ({calls(seen[each])})" for each in seen if isinstance(each, str)]:
        warnings.warn("\n".join(f"not recorded: {each}" for each in missed), stacklevel=3)
    if not entries:
        raise ValueError("no product was seen that the suite has, so nothing was written")
