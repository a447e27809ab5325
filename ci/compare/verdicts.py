"""Reads the gate's JSON report. As a program, it tells bisect.sh how a step came out."""

from __future__ import annotations

import json
import re
import sys
from pathlib import Path
from typing import Any

# What Google Benchmark adds to a case's name. The expression suits Python and POSIX alike.
SUFFIXES = "(/(iterations|repeats|min_time|min_warmup_time):[0-9.]+|/[a-z]+_time)*"


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8", errors="surrogateescape"))


def slower_cases(report: Any) -> list[Any]:
    """The largest loss first."""
    slower = [case for case in report["cases"] if case["verdict"] == "slower"]
    return sorted(slower, key=lambda case: -(case["change_percent"] or 0))


def filter_for(cases: list[Any]) -> str:
    names = (re.sub(r"[.[\\()*+?{|^$]", r"\\\g<0>", case["name"]) for case in cases)
    return f"^({'|'.join(names)})$"


def print_step(folder: Path, cases_sought: int) -> None:
    report = read_json(folder / "verdicts.json")
    slower = slower_cases(report)
    changes = [case["change_percent"] for case in slower or report["cases"]]
    changes = [change for change in changes if change is not None]
    if slower:
        outcome = "slower"
    elif report["outcome"] == "noisy":
        outcome = "too noisy"
    elif report["outcome"] == "pass" and len(changes) >= cases_sought:
        outcome = "pass"
    else:
        outcome = "has a wrong or missing case"
    largest = f"{max(changes):+.1f}%" if changes else "no time"
    print(outcome, largest, len(slower), filter_for(slower), sep="\t")


if __name__ == "__main__":
    print_step(Path(sys.argv[1]), int(sys.argv[2]))
