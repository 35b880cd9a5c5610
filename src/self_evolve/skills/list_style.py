"""Writes list items the way that a Markdown file writes its own."""

import re
from collections.abc import Iterator
from itertools import count, islice, pairwise, repeat
from statistics import mode

from self_evolve.skills.outline import Block

_MARKER = re.compile(r"( *)(\d*)([-*+.)])( {1,4}(?=\S))?")


def item_lines(
    lines: list[str], blocks: list[Block], after: int, items: list[str], heading: str, *, ordered: bool
) -> list[str]:
    """Returns the lines to insert after that many blocks, with the blank ones that set them off."""
    above = blocks[after - 1] if after else None
    alike = [block for block in blocks if block.kind == ("ordered_list" if ordered else "bullet_list")]
    if above in alike and above and not heading:
        is_spaced = _is_spaced(lines, [above] if len(above.item_lines) > 1 else alike)
        return [""] * is_spaced + _marked(items, _next_markers(lines, above), is_spaced=is_spaced)
    sign = mode([block.markup for block in alike] or ["." if ordered else "-"])
    markers = (f"{number}{sign} " for number in count(1)) if ordered else repeat(f"{sign} ")
    if heading:
        opening = ["", heading, *[""] * _has_blank_below(blocks, heading.index(" "))]
    else:
        opening = [""] * (above is None or above.kind != "heading" or _has_blank_below(blocks, above.level))
    closing_fence = [above.markup] if above and above.is_open_fence else []
    return [*closing_fence, *opening, *_marked(items, markers, is_spaced=_is_spaced(lines, alike))]


def _marked(items: list[str], markers: Iterator[str], *, is_spaced: bool) -> list[str]:
    marked = [marker + item for item, marker in zip(items, markers, strict=False)]
    return [line for item in marked for line in ("", item)][1:] if is_spaced else marked


def _next_markers(lines: list[str], listing: Block) -> Iterator[str]:
    """Yields the markers that continue the list. One that gives every item the same number goes on doing so."""
    found = filter(None, (_MARKER.match(lines[number]) for number in reversed(listing.item_lines)))
    written = [one.groups(" ") for one in islice(found, 2)][::-1]
    indent, digits, sign, gap = written[-1]
    if not digits:
        return repeat(indent + sign + gap)
    step = 0 if len(written) > 1 and written[-2][1] == digits else 1
    return (f"{indent}{number}{sign}{gap}" for number in count(int(digits) + step, step))


def _is_spaced(lines: list[str], lists: list[Block]) -> bool:
    """Returns whether most of their items have a blank line above."""
    blank = [not lines[start - 1].strip() for block in lists for start in block.item_lines[1:]]
    return 2 * sum(blank) > len(blank)


def _has_blank_below(blocks: list[Block], level: int) -> bool:
    """Returns whether most headings of that level have a blank line above their text."""
    blank = [below.start > one.end for one, below in pairwise(blocks) if one.level == level and not below.level]
    return 2 * sum(blank) >= len(blank)
