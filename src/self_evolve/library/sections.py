"""The sections of an instruction file in which a rule may be added."""

import re
from collections import defaultdict
from functools import cached_property, lru_cache

from msgspec import Struct

from self_evolve.library.generated import generated_in
from self_evolve.skills.edit import body_outline, heading_title
from self_evolve.skills.frontmatter import body_start
from self_evolve.skills.outline import Block, split_lines


class Section(Struct, frozen=True):
    title: str
    """The heading's words, or "" for the text above the first heading."""
    level: int
    parents: tuple[str, ...]
    """The titles of the sections that it lies in, without the title of the file."""
    blocks: list[Block]
    """Its own text: no heading, subsection or generated part, and no rule or comment at its end."""
    text: str
    end: int
    """How many of the file's blocks lie above its end."""
    is_title: bool
    """Whether its heading names the whole file, or it has none."""


class Sections(Struct, frozen=True, dict=True):
    editable: list[Section]
    generated_titles: list[str]
    new_level: int
    """The level of a new section."""
    end: int
    """How many of the file's blocks lie above a new section."""

    def named(self, heading: str) -> Section | None:
        """Returns the outermost section with this heading."""
        by_title = self._outermost.get(_key(heading), {})
        return by_title.get(heading_title(heading)) or next(iter(by_title.values()), None)

    @cached_property
    def _outermost(self) -> dict[str, dict[str, Section]]:
        """For each heading's key, the outermost section of each spelling, the outermost first."""
        found: dict[str, dict[str, Section]] = defaultdict(dict)
        for one in sorted((one for one in self.editable if one.title), key=lambda one: one.level):
            found[_key(one.title)].setdefault(one.title, one)
        return found

    def is_generated(self, heading: str) -> bool:
        return _key(heading) in map(_key, self.generated_titles)


@lru_cache(maxsize=2)
def sections_of(text: str) -> Sections:
    """Returns the sections. They are cached, so do not change them."""
    lines, blocks, generated = split_lines(text[body_start(text) :]), body_outline(text), generated_in(text)
    own = [not generated.covers(block.start) for block in blocks]
    headings = [number for number, block in enumerate(blocks) if block.kind == "heading"]
    titled = [number for number in headings if own[number]]
    title = titled[0] if titled and blocks[titled[0]].level == 1 else None
    editable: list[Section] = []
    latest: dict[int, Section] = {}
    """The last section of each level."""
    for start, stop in zip([-1, *headings], [*headings, len(blocks)], strict=True):
        if start >= 0 and not own[start]:
            continue
        content = [
            number for number in range(start + 1, stop) if own[number] and not _is_divider(blocks[number], lines)
        ]
        name, level = (heading_title(blocks[start].texts[0]), blocks[start].level) if start >= 0 else ("", 0)
        outer = max((one for one in latest.values() if one.level < level), key=lambda one: one.end, default=None)
        parents = (*outer.parents, outer.title) if outer and not outer.is_title else ()
        its_blocks = [blocks[number] for number in content]
        its_text = "".join(line for block in its_blocks for line in lines[block.start : block.end])
        if name or content:
            end = max([start, *content]) + 1
            editable.append(Section(name, level, parents, its_blocks, its_text, end, start in (-1, title)))
            latest[level] = editable[-1]
    levels = [blocks[number].level for number in titled if number != title]
    generated_titles = [blocks[number].texts[0] for number in headings if not own[number]]
    end = max((number + 1 for number, is_own in enumerate(own) if is_own), default=len(blocks))
    return Sections(editable, generated_titles, min(levels, default=2), end)


def _is_divider(block: Block, lines: list[str]) -> bool:
    """Returns whether the block is a horizontal rule, a comment or a closing tag, none of which is a section's text."""
    return block.kind == "hr" or (block.kind == "html_block" and lines[block.start].lstrip().startswith(("<!--", "</")))


def _key(heading: str) -> str:
    """Returns the heading without its case, emphasis, emoji or closing colon."""
    return " ".join(re.findall(r"[\w+#]+", heading_title(heading).casefold())) or heading_title(heading)
