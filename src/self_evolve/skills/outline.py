"""The top-level blocks of a Markdown text, with the lines that each one covers."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import groupby, pairwise
from typing import TYPE_CHECKING

from msgspec import Struct

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_TABLE_RULE = re.compile(r"^[ |:-]*(?:-:? *\||\| *:?-)", re.MULTILINE)

# An item whose text can start no block of its own.
_PLAIN_ITEM = re.compile(r"(?:[-*+]|\d{1,9}([.)])) (?=(?:\*\*?|`)?[^\W\d_])[^\0]*[^\s\0][ \t\r\n]*")
_LONG_RUN = 50


class Block(Struct, frozen=True):
    kind: str
    """markdown-it's name for it: heading, bullet_list, paragraph, fence and so on."""
    start: int
    end: int
    """The line after its last line that is not blank."""
    markup: str
    texts: list[str]
    """A heading's title, or the paragraphs of a list's own items."""
    item_lines: list[int]
    """Where each of a list's own items starts."""
    is_open_fence: bool
    level: int = 0
    """A heading's, from 1."""

    @property
    def is_list(self) -> bool:
        return self.kind in ("bullet_list", "ordered_list")


def split_lines(text: str) -> list[str]:
    """Returns the lines with their ends, as Markdown counts them. `str.splitlines` also splits at form feeds."""
    return _LINE.findall(text)


@lru_cache(maxsize=8)
def outline(text: str) -> list[Block]:
    """Returns the blocks. They are cached, since each step of one edit asks for them, so do not change them."""
    lines = split_lines(text)
    return _parsed(lines, list(_plain_runs(lines))) or _parsed(lines, [])


def _plain_runs(lines: list[str]) -> Iterator[list[int]]:
    """Yields the line numbers of each long run of one-line items that have the same kind of marker."""

    def marker(number: int) -> str:
        found = _PLAIN_ITEM.fullmatch(lines[number])
        return found[1] or found[0][0] if found else ""

    written = (number for number, line in enumerate(lines) if line not in ("\n", "\r\n"))
    runs = (list(run) for sign, run in groupby(written, marker) if sign)
    return (run for run in runs if len(run) >= _LONG_RUN)


def _parsed(lines: list[str], runs: list[list[int]]) -> list[Block]:
    """Returns the blocks, or none if one of the runs turns out not to be part of a top-level list.

    Of each run the parser sees only the ends. Most of a very long file is such runs, and it is slow on them.
    """
    left_out = {number for run in runs for number in range(run[0] + 1, run[-1])}
    kept = [number for number in range(len(lines)) if number not in left_out]
    skipped, shown = {run[0]: run[1:-1] for run in runs}, [lines[number] for number in kept]
    blocks: list[Block] = []
    for token in _parser().parse("".join(shown)):
        if token.level == 0 and token.map:
            start, end = token.map[0], min(token.map[1], len(shown))
            is_open_fence = token.type == "fence" and len(split_lines(token.content)) >= end - start - 1
            while not is_open_fence and end > start + 1 and not shown[end - 1].strip(" \t\r\n"):
                end -= 1
            kind, level = token.type.removesuffix("_open"), int(token.tag[1]) if token.type == "heading_open" else 0
            blocks.append(Block(kind, kept[start], kept[end - 1] + 1, token.markup, [], [], is_open_fence, level))
        elif token.type == "list_item_open" and token.level == 1 and token.map:
            blocks[-1].item_lines.append(kept[token.map[0]])
        elif token.type == "inline" and token.level == (3 if blocks[-1].is_list else 1):
            blocks[-1].texts.append(token.content)
            between = skipped.pop(blocks[-1].item_lines[-1], []) if blocks[-1].is_list else []
            blocks[-1].item_lines.extend(between)
            blocks[-1].texts.extend(lines[number].partition(" ")[2].strip() for number in between)
    return [] if skipped else blocks


def paragraphs(text: str) -> Iterator[str]:
    """Yields the paragraphs at any depth, as written, without a list marker or checkbox. Tables are left out."""
    lines = [line.rstrip("\r\n") for line in split_lines(text)]
    for opening, token in pairwise(_parser().parse(text)):
        if opening.type == "paragraph_open" and token.map and not _TABLE_RULE.search(token.content):
            source = "\n".join(lines[token.map[0] : token.map[1]])
            first_words = re.sub(r"^\[[ xX]\] +", "", token.content).split("\n")[0].strip()
            yield source[max(0, source.find(first_words)) :].strip()


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"inline_definitions": True}).disable("inline")
