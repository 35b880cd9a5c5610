"""Finds the parts of an instruction file that a tool writes, and will write again over any line added there."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import accumulate

from msgspec import Struct

from self_evolve.skills.frontmatter import body_start
from self_evolve.skills.outline import outline, split_lines

_COMMENT = re.compile(r"<!--(.*?)-->", re.DOTALL)
# A tag with a hyphen names a tool. People write plain ones, such as <rules>, around their own text.
_TAG = re.compile(r"^<(/?\w+-[\w-]+)>[ \t\r]*$", re.MULTILINE)
_OPENS = {"start", "begin", "starts", "begins"}
_CLOSES = {"end", "stop", "ends"}
_KEPT_BY_TOOLS = re.compile(r"\b(?:manual|custom|user|ignore)\b", re.IGNORECASE)
_GENERATED = r"(?:auto-?generated|automatically generated|generated (?:automatically|by|from|file)|managed by)"
_NOTICE = re.compile(rf"\b(?:{_GENERATED}|(?:do not|don't) (?:edit|modify)|will be overwritten)\b|@generated", re.I)
_NOTICE_IN_PROSE = re.compile(
    rf"\bthis (?:file|document) (?:is|was|has been) {_GENERATED}\b|\b(?:do not|don't) (?:edit|modify) this file\b"
    rf"|^\W*(?:{_GENERATED}|generated)\b.*\bdo not edit\W*(?:(?:by hand|manually|directly)\W*)?$",
    re.IGNORECASE | re.MULTILINE,
)
_ABOUT_A_PART = re.compile(r"\b(?:section|block|below|table|list|between)\b", re.IGNORECASE)
_BLOCKS_AT_THE_TOP = 3
_WORDS_IN_A_NAME = 20


class _Marker(Struct, frozen=True, dict=True):
    text: str
    lines: range

    @cached_property
    def words(self) -> list[str]:
        return re.findall(r"[^\W_]+", self.text.casefold())

    @property
    def name(self) -> tuple[str, ...]:
        return tuple(word for word in self.words if word not in _OPENS | _CLOSES | {"of"})[:_WORDS_IN_A_NAME]

    @property
    def closes(self) -> bool:
        return self.text.startswith("/") or (bool(_CLOSES & set(self.words)) and not _OPENS & set(self.words))


class Generated(Struct, frozen=True):
    spans: list[range]
    """Lines of the body, from 0, with the markers. They are in order, and do not overlap."""
    is_whole_file: bool

    def covers(self, line: int) -> bool:
        after = bisect_right(self.spans, line, key=lambda span: span.start)
        return self.is_whole_file or (after > 0 and line in self.spans[after - 1])


@lru_cache(maxsize=2)
def generated_in(text: str) -> Generated:
    """Returns the parts between two markers, and from a notice such as "do not edit" to its subject's end."""
    body = text[body_start(text) :]
    lines, blocks = split_lines(body), outline(body)
    code = {
        number for block in blocks if block.kind in ("fence", "code_block") for number in range(block.start, block.end)
    }
    markers = sorted(_markers(lines, code), key=lambda marker: marker.lines.start)
    pairs = list(_pairs(markers))
    spans = [range(first.lines.start, last.lines.stop) for first, last in pairs if not _is_for_people(first)]
    paired = Generated(_merged(spans), is_whole_file=False)
    stops = {span.start: span.stop for span in reversed(spans)}
    visible = [block for block in blocks if block.kind != "html_block"]
    own = [block for block in blocks if not paired.covers(block.start)]
    top = [block for block in own[:_BLOCKS_AT_THE_TOP] if block.kind in ("heading", "paragraph", "blockquote")]
    is_whole_file = any(_NOTICE_IN_PROSE.search("".join(lines[block.start : block.end])) for block in top)
    for notice in (one for one in markers if _NOTICE.search(one.text) and not paired.covers(one.lines.start)):
        start = notice.lines.start
        count = bisect_right(visible, start, key=lambda block: block.end)
        above = visible[max(0, count - 2) : count]
        is_at_the_top = all(block.level == 1 for block in above) and len(above) < 2
        if is_at_the_top and not _ABOUT_A_PART.search(notice.text):
            is_whole_file = True
        elif announced := [stops[line] for line in (notice.lines.stop, notice.lines.stop + 1) if line in stops]:
            spans.append(range(start, min(announced)))
        elif "above" in notice.words:
            spans.append(range(notice.lines.stop))
        else:
            has_own_heading = above and above[-1].kind == "heading" and not is_at_the_top
            spans.append(range(above[-1].start if has_own_heading else start, len(lines)))
            is_whole_file = is_whole_file or not above
    return Generated(_merged(spans), is_whole_file)


def _merged(spans: Iterable[range]) -> list[range]:
    merged: list[range] = []
    for span in sorted(spans, key=lambda span: span.start):
        if merged and span.start < merged[-1].stop:
            merged[-1] = range(merged[-1].start, max(merged[-1].stop, span.stop))
        else:
            merged.append(span)
    return merged


def _markers(lines: list[str], code: set[int]) -> Iterator[_Marker]:
    kept = ("" if number in code else re.sub(r"`[^`]*`", "", line.rstrip("\r\n")) for number, line in enumerate(lines))
    text = "\n".join(kept)
    line_ends = list(accumulate(len(line) + 1 for line in text.split("\n")))
    # An unclosed comment would have the pattern search to the end from each of its openings.
    for found in (*_COMMENT.finditer(text, 0, text.rfind("-->") + 3), *_TAG.finditer(text)):
        start = bisect_right(line_ends, found.start())
        yield _Marker(found[1].strip(), range(start, start + found[0].count("\n") + 1))


def _pairs(markers: list[_Marker]) -> Iterator[tuple[_Marker, _Marker]]:
    """Yields each end marker, with the nearest open marker of its name, which may go on with a version or a notice."""
    # Open markers by each beginning of their name, and by whether they have a word such as "start".
    waiting: dict[tuple[tuple[str, ...], bool], list[int]] = defaultdict(list)
    closed: set[int] = set()
    for number, marker in enumerate(markers):
        name = marker.name
        if not marker.closes:
            for length in range(len(name) + 1):
                waiting[name[:length], bool(_OPENS & set(marker.words))].append(number)
            continue
        for key in [(name, True), (name, False), ((), True)] if name else [((), True)]:
            candidates = waiting[key]
            while candidates and candidates[-1] in closed:
                candidates.pop()
            if candidates:
                closed.add(candidates[-1])
                yield markers[candidates[-1]], marker
                break


def _is_for_people(marker: _Marker) -> bool:
    """Returns whether the marker encloses a part that the tool leaves alone."""
    return bool(_KEPT_BY_TOOLS.search(" ".join(marker.words))) and not _NOTICE.search(marker.text)
