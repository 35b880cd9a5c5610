"""The lines of a ledger. A model writes them and people edit them, so reading is lenient and rewrites nothing."""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from self_evolve.text.visible import without_controls

_LONGEST_SLUG = 40
_DAY = re.compile(r"[\s\ufeff]*(?:[-*+]\s*)?(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T\s].*)?")
_COVERED_BY = re.compile(r"\s*#\s*covered-by:(?P<skill>[^|]*)\|(?P<topic>[^|]*)", re.IGNORECASE)


class Entry(NamedTuple):
    day: date
    topic: str
    area: str
    summary: str

    def as_line(self) -> str:
        return f"- {self.day} | {self.topic} | {self.area} | {self.summary}"


def lines_of(data: bytes) -> list[str]:
    return re.split(r"\r\n|\r|\n", data.decode("utf-8-sig", "replace"))


def entry_in(line: str, clean: Callable[[str], str] = str) -> Entry | None:
    with suppress(ValueError):  # Too few fields, or no such day.
        start, topic, area, summary = (field.strip() for field in without_controls(line).split("|", 3))
        if (day := _DAY.fullmatch(start)) and int(day[1]) > 1970 and (topic := kebab(clean(topic))) and summary:
            return Entry(date(*map(int, day.groups())), topic, area if kebab(area) else "-", summary)
    return None


def entries_in(data: bytes, clean: Callable[[str], str] = str) -> list[Entry]:
    """`clean` is given each topic as it was written, before kebab-case could disguise a secret in it."""
    return [entry for line in lines_of(data) if (entry := entry_in(line, clean))]


def not_understood(data: bytes) -> Iterator[int]:
    """The numbers of the lines that look like entries and are none."""
    for number, line in enumerate(lines_of(data), 1):
        if "|" in line and not line.lstrip().startswith("#") and not entry_in(line):
            yield number


def covered_topics(data: bytes) -> dict[str, str]:
    """Each with the skill that covers it."""
    notes = filter(None, map(_COVERED_BY.match, lines_of(data)))
    return {kebab(note["topic"]): note["skill"].strip() for note in notes}


def covered_by_line(skill: str, topic: str) -> str:
    return f"# covered-by: {' '.join(skill.replace('|', ' ').split())} | {topic}"


def kebab(text: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).lower()))


def slug_of(topic: str, longest: int = _LONGEST_SLUG) -> str:
    """A skill's name is ASCII, so a topic in another script gets a mark that keeps it apart from others."""
    letters = "".join(c for c in unicodedata.normalize("NFKD", topic) if not unicodedata.combining(c))
    plain = "-".join(re.findall("[a-z0-9]+", letters.lower()))
    if letters.isascii():
        return plain[:longest].strip("-") or "note"
    mark = hashlib.sha256(topic.encode(errors="replace")).hexdigest()[:6]
    return f"{plain[: longest - len(mark) - 1].strip('-') or 'note'}-{mark}"
