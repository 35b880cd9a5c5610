"""A file as lines, apart from its byte order mark and line ends, with what `merge` has to know of its structure."""

import re
from collections import Counter

from self_evolve.skills.frontmatter import BOM, body_start
from self_evolve.skills.outline import split_lines

_HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t]|$)")
_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")


class Lines:
    """Any bytes can be read, and come back as they were."""

    def __init__(self, data: bytes | None) -> None:
        source = (data or b"").decode(errors="surrogateescape")
        self.mark = BOM * source.startswith(BOM)
        whole = split_lines(source.removeprefix(BOM))
        self.texts = [line.rstrip("\r\n") for line in whole]
        self.ends = [line[len(text) :] for line, text in zip(whole, self.texts, strict=True)]
        self.newline = next((end for end, _ in Counter(filter(None, self.ends)).most_common(1)), "")
        """The usual line end, or "" if it has none."""
        self.ends_mid_line = self.ends[-1:] == [""]
        self.body = len(split_lines(source[len(self.mark) : body_start(source)]))
        """The first line after the frontmatter."""
        self.headings: dict[int, int] = {}
        """The level of each heading, by its line."""
        self.fenced: dict[int, int] = {}
        """For each line in a code fence, the line that opens it."""
        self._find_structure()

    def is_blank(self, number: int) -> bool:
        return not self.texts[number].strip()

    def section_end(self, heading: int) -> int:
        later = range(heading + 1, len(self.texts))
        return next((n for n in later if self.headings.get(n, 7) <= self.headings[heading]), len(self.texts))

    def _find_structure(self) -> None:
        opening, fence = 0, ""
        for number, text in enumerate(self.texts[self.body :], self.body):
            found = _FENCE.match(text)
            if fence:
                self.fenced[number] = opening
                fence = "" if found and found[1].startswith(fence) else fence
            elif found:
                opening, fence = number, found[1]
            elif heading := _HEADING.match(text):
                self.headings[number] = len(heading[1])
