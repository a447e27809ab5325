"""Finds where two files in one process would run each other's code, and so compare as equal."""

import sys
from collections.abc import Sequence
from pathlib import Path

from ._source import Source


def custom_operators() -> dict[str, object]:
    """PyTorch keeps one definition of each name, whoever calls it."""
    return dict(getattr(sys.modules.get("torch._library.custom_ops"), "OPDEFS", {}))


def redefined_operator(before: dict[str, object]) -> str | None:
    now = custom_operators()
    for name, definition in before.items():
        if now.get(name) is not definition:
            return (
                f"two files define the PyTorch operator {name}, so both would run the later one: "
                "give the kernel the function inside the operator, or rename one"
            )
    return None


def work_tree_of(file: Path) -> Path | None:
    return next((folder for folder in file.parents if (folder / ".git").exists()), None)


def shared_module(sources: Sequence[Source]) -> str | None:
    """A module of the project that two copies of that project both take from one of them."""
    for one in sources:
        names = {kernel.name for kernel in one.kernels}
        if not any(
            other.file.parent != one.file.parent and names & {k.name for k in other.kernels}
            for other in sources
        ):
            continue
        tree = work_tree_of(one.file)
        for name, place in one.outside.items():
            if tree and place.is_relative_to(tree):
                return (
                    f"both versions would run the one {name} in {place.parent}, which PYTHONPATH "
                    "or an editable installation finds: before importing it, insert its folder "
                    "into sys.path, starting from __file__"
                )
    return None
