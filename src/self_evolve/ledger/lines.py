"""Parses and formats a ledger's lines. A model writes them and people edit them, so parsing is lenient."""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Iterator
from datetime import date
from functools import lru_cache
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

# A sign that tells one name from another, with the word that people write for it.
_SPELLED_SIGNS = (
    (re.compile(r"(?<=[a-z])\+\+"), "pp"),
    (re.compile(r"(?<=[a-z])[#♯](?!\w)|(?<=(?<![^\W_])[a-z])[#♯]"), "sharp"),
    (re.compile(r"(?<=(?<![^\W_])[a-z])\+(?!\d)"), "-plus-"),
    (re.compile(r"(?<![^\W_])\.(?=(?:net|env)(?![a-z]))"), "dot"),
)
_WORD = re.compile(r"[^\W_]+")
_KEBAB = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")
_day_in = lru_cache(maxsize=4096)(day_in)


class Entry(NamedTuple):
    day: date
    topic: str
    area: str
    summary: str
    bare_topic: str = ""
    """The topic without its signs and combining marks, if that differs. Stored lessons may still be named so."""

    @property
    def wording(self) -> str:
        """The summary without a `|` that closes the row.

        `summary` keeps it, because the line's id is made from that.
        """
        if not self.summary.endswith("|"):
            return self.summary
        return _CLOSING_BAR.sub("", self.summary).rstrip() or self.summary

    def as_line(self) -> str:
        return f"- {self.day} | {self.topic} | {self.area} | {self.summary}"


def lines_of(data: bytes) -> list[str]:
    return re.split(r"\r\n|\r|\n", data.decode("utf-8-sig", "replace"))


def entry_in(line: str, clean: Callable[[str], str] = str) -> Entry | None:
    """Returns the entry on a line, or None. A row of a Markdown table counts too."""
    if len(line) > LONGEST_LINE:
        return None
    line = (line if line.isascii() and line.isprintable() else without_controls(line)).strip()
    fields = [field.strip() for field in (line[1:].removesuffix("|") if line[:1] == "|" else line).split("|", 3)]
    if len(fields) < 4 or not (day := _day_in(fields[0].strip(_MARKUP))) or day.year <= 1970:
        return None
    written, area, summary = clean(fields[1]), *fields[2:]
    topic = kebab(written)
    bare = topic if topic == written and topic.isascii() else "-".join(_WORD.findall(_folded(written)))
    area = area if _WORD.search(_folded(area)) else "-"
    return Entry(day, topic, area, summary, "" if bare == topic else bare) if topic and summary else None


def entries_in(data: bytes, clean: Callable[[str], str] = str) -> list[Entry]:
    """Returns a ledger's entries.

    `clean` is given each topic as it was written, before kebab-case could disguise a secret in it.
    """
    return list(filter(None, _entry_on_each_line(data, clean)))


@lru_cache(maxsize=2)
def _entry_on_each_line(data: bytes, clean: Callable[[str], str]) -> tuple[Entry | None, ...]:
    """Returns the entries by line. They are cached, since one count marks, counts and checks the same bytes."""
    return tuple(entry_in(line, clean) for line in lines_of(data))


def malformed_line_numbers(data: bytes, clean: Callable[[str], str] = str) -> Iterator[int]:
    """Yields the numbers of the lines that look like entries and are none."""
    for number, (line, entry) in enumerate(zip(lines_of(data), _entry_on_each_line(data, clean), strict=True), 1):
        if not entry and ("|" in line or _DATED.match(line)) and not _HEADING.match(line):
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
    """Returns the text in kebab-case, keeping what tells topics apart: `c++` is `cpp`, and vowel signs stay."""
    if _KEBAB.fullmatch(text):
        return text
    text = _folded(text)
    for sign, word in _SPELLED_SIGNS:
        text = sign.sub(word, text)
    words = [""]
    for character in text:
        if character.isalnum() or (words[-1] and not words[-1][-1].isdigit() and _is_mark(character)):
            words[-1] += character
        elif words[-1]:
            words.append("")
    return "-".join(filter(None, words))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()


def _is_mark(character: str) -> bool:
    return unicodedata.category(character) in ("Mn", "Mc") and "VARIATION" not in unicodedata.name(character, "")


def slug_of(topic: str, longest: int = _LONGEST_SLUG, *, hashed: bool = False) -> str:
    """Returns the topic in ASCII, for a skill's name.

    One in another script gets a hash, to keep it apart from others. With `hashed`, any topic does.
    """
    letters = "".join(c for c in unicodedata.normalize("NFKD", topic) if not unicodedata.combining(c))
    plain = "-".join(re.findall("[a-z0-9]+", letters.lower()))
    if letters.isascii() and not hashed:
        return plain[:longest].strip("-") or "note"
    mark = hashlib.sha256(topic.encode(errors="replace")).hexdigest()[:6]
    return f"{plain[: longest - len(mark) - 1].strip('-') or 'note'}-{mark}"
