"""What the team's own files say already. A person's private files do not count, since no teammate gets them."""

from functools import cached_property
from pathlib import Path

from self_evolve.library.coverage import says
from self_evolve.library.library import Library
from self_evolve.library.loaded import as_text, resolved
from self_evolve.library.rules import wording
from self_evolve.team.join import Pooled, key_of
from self_evolve.text.excerpts import cleaned

_FEWEST_WORDS, _MOST_WORDINGS = 3, 3


class Written:
    def __init__(self, library: Library) -> None:
        self._library = library

    def file_with(self, lesson: Pooled) -> Path | None:
        if key := next((key for key in (lesson.written, *lesson.keys) if key in self._lines), None):
            return self._lines[key][0]
        # A failure's rule names what the file has wrong, and so resembles it.
        rules = [] if lesson.entry.fix else lesson.wordings[:_MOST_WORDINGS]
        return next((path for path, text in self._texts.items() if any(says(text, rule) for rule in rules)), None)

    def key_of_line(self, quote: str) -> str:
        """Returns the key of the line that has the quoted words, or "" if none has."""
        words = wording(quote)
        found = (key for key, (_, line) in self._lines.items() if f" {' '.join(words)} " in line)
        return next(found, "") if len(words) >= _FEWEST_WORDS else ""

    def excerpt(self, room: int) -> list[str]:
        """Returns the lines, each once, as far as they fit."""
        lines = dict.fromkeys(line.strip() for text in self._texts.values() for line in cleaned(text).split("\n"))
        return [line for line in lines if len(wording(line)) >= _FEWEST_WORDS and (room := room - len(line) - 4) > 0]

    @cached_property
    def _texts(self) -> dict[Path, str]:
        library = self._library
        files = (path for host in library.every_host.hosts for path in library.loaded.of(host, library.root))
        shared = dict.fromkeys(resolved(path) for path in files if not library.targets.is_personal(path))
        texts = {path: as_text(library.loaded.bytes_of(path) or b"") for path in shared}
        return texts | {skill.path: skill.body for skill in library.project_skills}

    @cached_property
    def _lines(self) -> dict[str, tuple[Path, str]]:
        lines = [(path, line) for path, text in self._texts.items() for line in text.split("\n") if line.strip()]
        return {key_of(line): (path, f" {' '.join(wording(line))} ") for path, line in reversed(lines)}
