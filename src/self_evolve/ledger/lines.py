"""Parses and formats a ledger's lines. A model writes them and people edit them, so parsing is lenient."""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Iterator
from datetime import date
from typing import NamedTuple

from self_evolve.text.times import day_in
from self_evolve.text.visible import without_controls

_LONGEST_SLUG = 40
LONGEST_LINE = 64_000
_MARKUP = " \t\xa0\ufeff-*+•[]`_"
_HEADING = re.compile(r"\s*+#|[\s|:-]*+(?:$|date\s*+\|)", re.IGNORECASE)
_DATED = re.compile(r"[\s*+-]*+\d{4}-\d\d?-\d\d?\W++\w")
_CLOSING_BAR = re.compile(r"(?<![|\\])\|$")
_COVERED_BY = re.compile(r"\s*#\s*covered-by:(?P<skill>[^|]*)\|(?P<topic>[^|]*)", re.IGNORECASE)


class Entry(NamedTuple):
    day: date
    topic: str
    area: str
    summary: str

    @property
    def wording(self) -> str:
        """The summary without a `|` that closes the row.

        `summary` keeps it, because the line's id is made from that.
        """
        return _CLOSING_BAR.sub("", self.summary).rstrip() or self.summary

    def as_line(self) -> str:
        return f"- {self.day} | {self.topic} | {self.area} | {self.summary}"


def lines_of(data: bytes) -> list[str]:
    return re.split(r"\r\n|\r|\n", data.decode("utf-8-sig", "replace"))


def entry_in(line: str, clean: Callable[[str], str] = str) -> Entry | None:
    """Returns the entry on a line, or None. A row of a Markdown table counts too."""
    if len(line) > LONGEST_LINE:
        return None
    line = without_controls(line).strip()
    fields = [field.strip() for field in (line[1:].removesuffix("|") if line[:1] == "|" else line).split("|", 3)]
    if len(fields) < 4 or not (day := day_in(fields[0].strip(_MARKUP))) or day.year <= 1970:
        return None
    topic, area, summary = kebab(clean(fields[1])), *fields[2:]
    return Entry(day, topic, area if kebab(area) else "-", summary) if topic and summary else None


def entries_in(data: bytes, clean: Callable[[str], str] = str) -> list[Entry]:
    """Returns a ledger's entries.

    `clean` is given each topic as it was written, before kebab-case could disguise a secret in it.
    """
    return [entry for line in lines_of(data) if (entry := entry_in(line, clean))]


def malformed_line_numbers(data: bytes) -> Iterator[int]:
    """Yields the numbers of the lines that look like entries and are none."""
    for number, line in enumerate(lines_of(data), 1):
        if ("|" in line or _DATED.match(line)) and not _HEADING.match(line) and not entry_in(line):
            yield number


def non_utf8_line_numbers(data: bytes) -> Iterator[int]:
    """Returns the numbers of the lines that have lost a character."""
    return (number for number, line in enumerate(lines_of(data), 1) if "\ufffd" in line)


def covered_topics(data: bytes) -> dict[str, str]:
    """Returns the skill that covers each topic, from the `covered-by` lines."""
    notes = filter(None, map(_COVERED_BY.match, lines_of(data)))
    return {kebab(note["topic"]): note["skill"].strip() for note in notes}


def covered_by_line(skill: str, topic: str) -> str:
    return f"# covered-by: {' '.join(skill.replace('|', ' ').split())} | {topic}"


def kebab(text: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).lower()))


def slug_of(topic: str, longest: int = _LONGEST_SLUG) -> str:
    """Returns the topic in ASCII, for a skill's name.

    One in another script gets a hash, to keep it apart from others.
    """
    letters = "".join(c for c in unicodedata.normalize("NFKD", topic) if not unicodedata.combining(c))
    plain = "-".join(re.findall("[a-z0-9]+", letters.lower()))
    if letters.isascii():
        return plain[:longest].strip("-") or "note"
    mark = hashlib.sha256(topic.encode(errors="replace")).hexdigest()[:6]
    return f"{plain[: longest - len(mark) - 1].strip('-') or 'note'}-{mark}"
