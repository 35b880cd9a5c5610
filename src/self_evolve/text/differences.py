"""Compares two sequences of lines or words, and joins two edits of one line."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise, takewhile
from typing import NamedTuple

_WORD = re.compile(r"\w+|\W")


class Hunk(NamedTuple):
    """`old[start:end]` has become `new[new_start:new_end]`."""

    start: int
    end: int
    new_start: int
    new_end: int


def matches(old: Sequence[str], new: Sequence[str]) -> dict[int, int]:
    """Returns the place in `new` of each item that has stayed, in order.

    The common start and end are matched first, so a small edit of a long file is quick.
    """
    head = _common(old, new)
    tail = _common(old[head:][::-1], new[head:][::-1])
    middle = SequenceMatcher(None, old[head : len(old) - tail], new[head : len(new) - tail]).get_matching_blocks()
    blocks = [(0, 0, head), *((head + a, head + b, n) for a, b, n in middle), (len(old) - tail, len(new) - tail, tail)]
    return {start + step: new_start + step for start, new_start, size in blocks for step in range(size)}


def hunks(old: Sequence[str], new: Sequence[str]) -> Iterator[Hunk]:
    for (above, new_above), (below, new_below) in pairwise(
        [(-1, -1), *matches(old, new).items(), (len(old), len(new))]
    ):
        if below - above > 1 or new_below - new_above > 1:
            yield Hunk(above + 1, below, new_above + 1, new_below)


def with_both_edits(line: str, one: str, other: str) -> str | None:
    """Returns the line with what `one` and `other` each changed in it, or None if they changed the same words."""
    words = _WORD.findall(line)
    edits = sorted(
        {
            (hunk.start, hunk.end, "".join(edited[hunk.new_start : hunk.new_end]))
            for edited in (_WORD.findall(one), _WORD.findall(other))
            for hunk in hunks(words, edited)
        }
    )
    if any(first[1] > second[0] or first[0] == second[0] for first, second in pairwise(edits)):
        return None
    for start, end, text in reversed(edits):
        words[start:end] = [text]
    return "".join(words)


def _common(old: Sequence[str], new: Sequence[str]) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False)))
