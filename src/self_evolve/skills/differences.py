"""Compares two versions of a file line by line, in time that follows their length.

difflib alone takes time with the square of the length where lines repeat, so it is given only short stretches.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher

_MOST_LINES_AT_ONCE = 2000
_LINES_IN_A_STRETCH = 200


def line_matcher(old: Sequence[str], new: Sequence[str], *, autojunk: bool = True) -> "SequenceMatcher[str]":
    """Returns difflib's matcher, or for long files one that divides them first."""
    is_short = max(len(old), len(new)) <= _MOST_LINES_AT_ONCE
    return SequenceMatcher(None, old, new, autojunk) if is_short else _DividingMatcher(old, new)


def unified_hunks(old: Sequence[str], new: Sequence[str]) -> Iterator[str]:
    """Yields the lines of a unified diff, without the two that name the files."""
    for group in line_matcher(old, new).get_grouped_opcodes():
        yield f"@@ -{_span(group[0][1], group[-1][2])} +{_span(group[0][3], group[-1][4])} @@"
        for tag, start, end, new_start, new_end in group:
            yield from ((" " if tag == "equal" else "-") + line for line in old[start:end])
            yield from ("+" + line for line in new[new_start:new_end] if tag != "equal")


def around_changes(old: str, new: str, margin: int) -> tuple[str, str]:
    """Returns both texts without the lines that are further than `margin` from a change. Short ones stay whole."""
    before, after = old.split("\n"), new.split("\n")
    if max(len(before), len(after)) <= _MOST_LINES_AT_ONCE:
        return old, new
    groups = list(line_matcher(before, after).get_grouped_opcodes(margin))
    return (
        "\n\n".join("\n".join(before[group[0][1] : group[-1][2]]) for group in groups),
        "\n\n".join("\n".join(after[group[0][3] : group[-1][4]]) for group in groups),
    )


def _span(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{start + (end > start)},{end - start}"


class _DividingMatcher(SequenceMatcher[str]):
    def __init__(self, old: Sequence[str], new: Sequence[str]) -> None:
        super().__init__()
        self._blocks: list[Match] = []
        for found in (one for one in _matches(old, new, 0, 0) if one.size):
            last = self._blocks[-1] if self._blocks else None
            if last and (last.a + last.size, last.b + last.size) == (found.a, found.b):
                self._blocks[-1] = Match(last.a, last.b, last.size + found.size)
            else:
                self._blocks.append(found)
        self._blocks.append(Match(len(old), len(new), 0))

    def get_matching_blocks(self) -> list[Match]:
        return self._blocks


def _matches(old: Sequence[str], new: Sequence[str], a: int, b: int) -> Iterator[Match]:
    """Yields the runs of equal lines, in order. `a` and `b` are where the two stretches start in their files."""
    head = _equal_at_start(old, new)
    tail = _equal_at_start(old[head:][::-1], new[head:][::-1])
    yield Match(a, b, head)
    old, new, a, b = old[head : len(old) - tail], new[head : len(new) - tail], a + head, b + head
    if max(len(old), len(new)) <= _LINES_IN_A_STRETCH:
        found = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
        yield from (Match(a + one.a, b + one.b, one.size) for one in found)
    elif shared := _shared_line(old, new):
        at, new_at = shared
        yield from _matches(old[:at], new[:new_at], a, b)
        yield from _matches(old[at:], new[new_at:], a + at, b + new_at)
    yield Match(a + len(old), b + len(new), tail)


def _equal_at_start(old: Sequence[str], new: Sequence[str]) -> int:
    unlike = (number for number, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    return next(unlike, min(len(old), len(new)))


def _shared_line(old: Sequence[str], new: Sequence[str]) -> tuple[int, int] | None:
    """Returns where to divide both: at a line near the middle of those that they share, and a rare one if possible."""
    in_old, in_new = Counter(old), Counter(new)
    shared = [number for number, line in enumerate(old) if line in in_new]
    if not shared:
        return None
    middle, quarter = shared[len(shared) // 2], len(shared) // 4
    at = min(shared[quarter : len(shared) - quarter], key=lambda n: (in_old[old[n]] + in_new[old[n]], abs(n - middle)))
    places = [number for number, line in enumerate(new) if line == old[at]]
    return at, places[min(old[:at].count(old[at]), len(places) - 1)]
