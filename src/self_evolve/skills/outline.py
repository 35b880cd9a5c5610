"""The top-level blocks of a Markdown text, with the lines that each one covers."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING

from msgspec import Struct

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_TABLE_RULE = re.compile(r"^[ |:-]*(?:-:? *\||\| *:?-)", re.MULTILINE)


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


def outline(text: str) -> list[Block]:
    lines = split_lines(text)
    blocks: list[Block] = []
    for token in _parser().parse(text):
        if token.level == 0 and token.map:
            start, end = token.map[0], min(token.map[1], len(lines))
            is_open_fence = token.type == "fence" and len(split_lines(token.content)) >= end - start - 1
            while not is_open_fence and end > start + 1 and not lines[end - 1].strip(" \t\r\n"):
                end -= 1
            kind, level = token.type.removesuffix("_open"), int(token.tag[1]) if token.type == "heading_open" else 0
            blocks.append(Block(kind, start, end, token.markup, [], [], is_open_fence, level))
        elif token.type == "list_item_open" and token.level == 1 and token.map:
            blocks[-1].item_lines.append(token.map[0])
        elif token.type == "inline" and token.level == (3 if blocks[-1].is_list else 1):
            blocks[-1].texts.append(token.content)
    return blocks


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
