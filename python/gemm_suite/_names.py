"""Arguments that are one name or several."""

from collections.abc import Sequence


def names(value: str | Sequence[str], what: str) -> list[str]:
    listed = list(dict.fromkeys([value] if isinstance(value, str) else value))
    if not listed:
        raise ValueError(f"{what} is empty")
    return listed


def names_among(value: str | Sequence[str], known: Sequence[str], what: str) -> list[str]:
    listed = names(value, what)
    for each in listed:
        if each not in known:
            raise ValueError(f"{what} must be among {', '.join(known)}, not {each!r}")
    return listed
