"""Builds one quick pattern out of many cues."""

import re
from collections.abc import Iterator, Sequence

_PIECE = re.compile(r"\\.|\[(?:\\.|[^\]])+\]|[()|]")


def any_of(*patterns: str, openings: Sequence[str] = ("^", r"\b"), flags: int = 0) -> re.Pattern[str]:
    """Compiles a pattern that matches where one of the patterns does.

    `re` tries every alternative at every character. Those that share an opening are put behind one copy of it, so that
    most characters are passed after a few tests.
    """
    groups: dict[str, list[str]] = {}
    for alternative in (alternative for pattern in patterns for alternative in _alternatives(pattern)):
        opening = next(filter(alternative.startswith, openings), "")
        groups.setdefault(opening, []).append(alternative.removeprefix(opening))
    return re.compile("|".join(f"{opening}(?:{'|'.join(rests)})" for opening, rests in groups.items()), flags)


def _alternatives(pattern: str) -> Iterator[str]:
    depth = start = 0
    for piece in _PIECE.finditer(pattern):
        depth += (piece[0] == "(") - (piece[0] == ")")
        if piece[0] == "|" and not depth:
            yield pattern[start : piece.start()]
            start = piece.end()
    yield pattern[start:]
