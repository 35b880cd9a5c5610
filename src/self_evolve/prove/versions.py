"""One version of what is being tested: a skill's files, or an instruction file."""

import hashlib
import re
from pathlib import Path

from msgspec import Struct

from self_evolve.errors import Problem
from self_evolve.recommend.change import text_of
from self_evolve.skills.document import parse
from self_evolve.skills.reading import read
from self_evolve.text.excerpts import cleaned

MAIN = "SKILL.md"
_MOST_REFERENCES = 8
_LARGEST_REFERENCE = 40_000
_MOST_TEXT = 120_000
_REFERENCE = re.compile(r"[\w./-]+\.md\b", re.IGNORECASE)


class Version(Struct, frozen=True):
    name: str
    files: dict[str, bytes]
    """By path inside the skill's folder. Empty where the skill does not exist."""
    is_skill: bool = True

    @property
    def main(self) -> bytes:
        return self.files.get(MAIN, b"")

    @property
    def description(self) -> str:
        return parse(self.main).description

    @property
    def texts(self) -> dict[str, str]:
        """The text of each file, as an agent reads it once the skill has loaded."""
        found = {name: text_of(data).removeprefix("\ufeff") for name, data in self.files.items()}
        return found | {MAIN: parse(self.main).body} if self.is_skill and self.files else found

    @property
    def instructions(self) -> str:
        parts = (text if name == MAIN else f"\n# File: {name}\n\n{text}" for name, text in self.texts.items())
        return cleaned("\n".join(parts))[:_MOST_TEXT]

    @property
    def size(self) -> int:
        return sum(map(len, self.files.values()))

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr((self.name, sorted(self.files.items()))).encode()).hexdigest()

    def changed(self, name: str, data: bytes) -> "Version":
        return Version(self.name, {**self.files, name: data}, self.is_skill)


def as_known_before(old: Version, new: Version) -> Version:
    """Returns what a writer of cases may see, which is never the description that is on trial."""
    return old if old.files else Version(new.name, {MAIN: new.instructions.encode()}, is_skill=False)


def read_version(name: str, path: Path, *, with_references: bool) -> Version:
    """Reads a skill's SKILL.md, and its references if asked.

    A reference is Markdown that SKILL.md names and that lies, with no link on the way, in the skill's own folder.
    """
    found = {MAIN: read(path) or b""}
    for mention in dict.fromkeys(_REFERENCE.findall(parse(found[MAIN]).body)) if with_references else ():
        reference = Path(mention)
        if (
            reference.is_absolute()
            or ".." in reference.parts
            or reference.name == MAIN
            or len(found) > _MOST_REFERENCES
        ):
            continue
        try:
            data = read(path.parent / reference)
        except Problem:
            continue
        if data is not None and len(data) <= _LARGEST_REFERENCE:
            found[reference.as_posix()] = data
    return Version(name, found)
