"""The lines and statements of a Markdown text, with their line numbers."""

import re
from collections.abc import Iterator
from functools import lru_cache

from msgspec import Struct

from self_evolve.skills.frontmatter import body_start
from self_evolve.text.sentences import sentences

_FENCE = re.compile(r"[ \t>]*+(?:[-*+] +|\d+[.)] +)?(`{3,}+(?!.*`)|~{3,}+)[ \t]*([\w+-]*)")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(.*)")
_ITEM = re.compile(r"[ \t>]*+(?:([-*+])|\d{1,9}[.)])[ \t]+(?:\[[ xX]\] +)?")
_SPAN_OR_COMMENT = re.compile(r"`[^`]*`|<!--.*?(?:-->|$)")
_STOP_IN_BOLD = re.compile(r"([.!?])\*\*(?= )")
_LONGEST = 2000


class Line(Struct, frozen=True, gc=False):
    number: int
    """From 1."""
    text: str
    """Without its line end and its HTML comments."""
    headings: tuple[str, ...]
    """The titles of the sections that it is in, or starts, the outermost first."""
    level: int = 0
    """A heading's level, from 1."""
    language: str | None = None
    """In a code block, the block's language or "". Otherwise None."""


class Statement(Struct, frozen=True, gc=False):
    """One sentence of a paragraph or of a list item."""

    line: int
    text: str
    headings: tuple[str, ...]
    """The titles of the sections that it is in, without the title of the file."""
    is_step: bool
    """Whether it is in a numbered item."""
    is_whole_bullet: bool
    """Whether its line is a list item that holds nothing else, and has nothing below it."""
    under: str
    """For a list item, the heading or the line that ends in a colon which introduces the list."""


@lru_cache(maxsize=64)
def lines_of(text: str) -> list[Line]:
    """Returns the lines below the frontmatter, without code fences. They are cached, so do not change them."""
    found: list[Line] = []
    fence, language, in_comment = "", "", False
    titles: dict[int, str] = {}
    headings: tuple[str, ...] = ()
    start = body_start(text)
    for number, line in enumerate(text[start:].split("\n"), text.count("\n", 0, start) + 1):
        line = line[:_LONGEST].rstrip()
        mark = _FENCE.match(line) if "```" in line or "~~~" in line else None
        if fence and mark and mark[1].startswith(fence) and not mark[2]:
            fence = ""
        elif fence:
            found.append(Line(number, line, headings, language=language))
        elif mark and not in_comment:
            fence, language = mark[1], mark[2].lower()
        else:
            shown, in_comment = _without_comments(f"<!--{line}" if in_comment else line)
            if title := _HEADING.fullmatch(shown):
                outer = {level: name for level, name in titles.items() if level < len(title[1])}
                titles = outer | {len(title[1]): title[2].rstrip("# ")}
                headings = tuple(titles.values())
            found.append(Line(number, shown, headings, len(title[1]) if title else 0))
    return found


@lru_cache(maxsize=64)
def statements_of(text: str) -> list[Statement]:
    """Returns the sentences outside headings, tables and code. They are cached, so do not change them."""
    found: list[Statement] = []
    introduction, earlier = "", tuple[str, ...]()
    paragraphs = list(_paragraphs(lines_of(text)))
    tops = [line.headings for line in lines_of(text) if line.level == 1]
    for lines, following in zip(paragraphs, [*paragraphs[1:], None], strict=False):
        first, item = lines[0], _ITEM.match(lines[0].text)
        parts = [first.text[item.end() if item else 0 :], *(line.text for line in lines[1:])]
        parts = [" ".join(part.lstrip("> \t").split()) for part in parts]
        whole, place = _STOP_IN_BOLD.sub(r"**\1", " ".join(parts)), 0
        headings = first.headings[1:] if tops and first.headings[:1] == tops[0] else first.headings
        introduction = introduction if item and first.headings == earlier else ""
        under = (introduction or "".join(first.headings[-1:])) if item else ""
        has_children = following is not None and _indent(following[0]) > _indent(first)
        for sentence in sentences(whole):
            place = whole.find(sentence, place)
            is_whole = bool(item and item[1]) and len(lines) == 1 and sentence == whole and not has_children
            number = first.number + _line_at(parts, place)
            found.append(Statement(number, sentence, headings, bool(item and not item[1]), is_whole, under))
        introduction, earlier = whole if whole.rstrip("*").endswith(":") else introduction, first.headings
    return found


def _without_comments(line: str) -> tuple[str, bool]:
    """Returns the line without its comments, and whether the last of them is still open."""
    if "<!--" not in line:
        return line, False
    comments = [found for found in _SPAN_OR_COMMENT.findall(line) if found.startswith("<")]
    shown = _SPAN_OR_COMMENT.sub(lambda found: "" if found[0].startswith("<") else found[0], line)
    return shown.rstrip(), bool(comments) and not comments[-1].endswith("-->")


def _paragraphs(lines: list[Line]) -> Iterator[list[Line]]:
    current: list[Line] = []
    for line in lines:
        is_prose = line.language is None and not line.level and line.text.lstrip("> \t")[:1] not in ("", "|")
        if current and (not is_prose or _ITEM.match(line.text) or line.number != current[-1].number + 1):
            yield current
            current = []
        if is_prose:
            current.append(line)
    if current:
        yield current


def _indent(line: Line) -> int:
    return len(line.text) - len(line.text.lstrip())


def _line_at(parts: list[str], place: int) -> int:
    for number, part in enumerate(parts):
        if (place := place - len(part) - 1) < 0:
            return number
    return 0
