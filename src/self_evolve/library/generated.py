"""Finds the parts of an instruction file that a tool writes, and will write again over any line added there."""

import re
from collections.abc import Iterator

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


class _Marker(Struct, frozen=True):
    text: str
    lines: range

    @property
    def words(self) -> list[str]:
        return re.findall(r"[^\W_]+", self.text.casefold())

    @property
    def name(self) -> list[str]:
        return [word for word in self.words if word not in _OPENS | _CLOSES | {"of"}]

    @property
    def closes(self) -> bool:
        return self.text.startswith("/") or (bool(_CLOSES & set(self.words)) and not _OPENS & set(self.words))


class Generated(Struct, frozen=True):
    spans: list[range]
    """Lines of the body, from 0, with the markers."""
    is_whole_file: bool

    def covers(self, line: int) -> bool:
        return self.is_whole_file or any(line in span for span in self.spans)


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
    paired = Generated(list(spans), is_whole_file=False)
    own = [block for block in blocks if not paired.covers(block.start)]
    top = [block for block in own[:_BLOCKS_AT_THE_TOP] if block.kind in ("heading", "paragraph", "blockquote")]
    is_whole_file = any(_NOTICE_IN_PROSE.search("".join(lines[block.start : block.end])) for block in top)
    for notice in (one for one in markers if _NOTICE.search(one.text) and not paired.covers(one.lines.start)):
        start = notice.lines.start
        above = [block for block in blocks if block.end <= start and block.kind != "html_block"]
        is_at_the_top = all(block.level == 1 for block in above) and len(above) < 2
        if is_at_the_top and not _ABOUT_A_PART.search(notice.text):
            is_whole_file = True
        elif announced := next((span for span in paired.spans if 0 <= span.start - notice.lines.stop <= 1), None):
            spans.append(range(start, announced.stop))
        elif "above" in notice.words:
            spans.append(range(notice.lines.stop))
        else:
            has_own_heading = above and above[-1].kind == "heading" and not is_at_the_top
            spans.append(range(above[-1].start if has_own_heading else start, len(lines)))
            is_whole_file = is_whole_file or not above
    return Generated(spans, is_whole_file)


def _markers(lines: list[str], code: set[int]) -> Iterator[_Marker]:
    kept = ("" if number in code else re.sub(r"`[^`]*`", "", line.rstrip("\r\n")) for number, line in enumerate(lines))
    text = "\n".join(kept)
    # An unclosed comment would have the pattern search to the end from each of its openings.
    for found in (*_COMMENT.finditer(text, 0, text.rfind("-->") + 3), *_TAG.finditer(text)):
        start = text.count("\n", 0, found.start())
        yield _Marker(found[1].strip(), range(start, start + found[0].count("\n") + 1))


def _pairs(markers: list[_Marker]) -> Iterator[tuple[_Marker, _Marker]]:
    """Yields each end marker, with the nearest open marker of its name, which may go on with a version or a notice."""
    waiting: list[_Marker] = []
    for marker in markers:
        if not marker.closes:
            waiting.append(marker)
            continue
        starts = [one for one in waiting if _OPENS & set(one.words)]
        named = [one for one in waiting if marker.name and one.name[: len(marker.name)] == marker.name]
        if first := next(reversed([one for one in named if one in starts] or named or starts), None):
            waiting.remove(first)
            yield first, marker


def _is_for_people(marker: _Marker) -> bool:
    """Returns whether the marker encloses a part that the tool leaves alone."""
    return bool(_KEPT_BY_TOOLS.search(" ".join(marker.words))) and not _NOTICE.search(marker.text)
