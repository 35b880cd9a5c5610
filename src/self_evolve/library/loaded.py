"""What the hosts load as standing instructions, as seen from one project or from none."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path

from self_evolve.hosts.registry import hosts_with, layout
from self_evolve.skills.outline import outline, split_lines
from self_evolve.skills.reading import existing, read_regular, text_or_nothing

_LARGEST = 1 << 20
_LONGEST_POINTER = 400
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_SAYS_NOTHING = re.compile(r"\s*(?:#.*|This file provides guidance\b.*|-*)\s*")


class LoadedFiles:
    """The instruction files that each host loads. Each host's settings are read once."""

    def __init__(self, project: Path | None) -> None:
        self.project = project
        self.places = [project, None] if project else [None]
        self.listed = cache(_listed)
        self.loading = cache(lambda host, place: layout(host).loading(place))

    def of(self, host: str, place: Path | None, new: Path | None = None) -> list[Path]:
        """Returns the files that the host's layout lists, and the AGENTS.md to which one of them only points."""
        files = self.listed(host, place, new)
        return list(dict.fromkeys([*files, *filter(None, map(pointed_to, files if place else ()))]))

    def memory(self, hosts: Sequence[str]) -> dict[Path, str]:
        return {p: text for host in hosts if self.project for p, text in layout(host).memory(self.project).items()}

    def is_read_by(self, path: Path, host: str) -> bool:
        """Returns whether the host loads the file, now or once it has been created."""
        new = None if existing(path) else path
        read = [*(file for place in self.places for file in self.of(host, place, new)), *self.memory([host])]
        return resolved(path) in map(resolved, read)

    def hidden_by(self, path: Path, host: str) -> list[Path]:
        """Returns the files that the host loads now, and would not once `path` has been created."""
        if existing(path):
            return []
        before = (file for place in self.places for file in existing(*self.of(host, place)))
        return [file for file in before if all(file not in self.of(host, place, path) for place in self.places)]

    def texts(self, hosts: Sequence[str]) -> dict[Path, str]:
        """Returns the most that one of these hosts gives its model of each file. Lines keep their numbers."""
        found: dict[Path, str] = {}
        for path, text in self._texts(hosts):
            found[path] = max(found.get(path, ""), text, key=len)
        return found | self.memory(hosts)

    def _texts(self, hosts: Sequence[str]) -> Iterator[tuple[Path, str]]:
        for place, host in ((place, host) for place in self.places for host in hosts):
            limit = layout(host).instruction_limit(place)
            for path in self.of(host, place):
                if (data := self.bytes_of(path)) is not None and len(data[:limit]) <= _LARGEST:
                    yield path, as_read_by(host, data[:limit])

    def inherited(self, host: str) -> dict[Path, str]:
        """Returns the text of the files above the project. They are no project's, so no draft is shown them."""
        paths = self.loading(host, self.project).inherited
        return {path: as_read_by(host, (self.bytes_of(path) or b"")[:_LARGEST]) for path in paths}

    @staticmethod
    def bytes_of(path: Path) -> bytes | None:
        with suppress(OSError):
            return read_regular(path)
        return None


def as_text(data: bytes) -> str:
    return re.sub(r"\r\n?", "\n", data.decode("utf-8-sig", errors="replace"))


def as_read_by(host: str, data: bytes) -> str:
    """Returns the text that the host gives its model. Lines keep their numbers."""
    return as_text(data) if layout(host).READS_COMMENTS else _without_comments(as_text(data))


def pointed_to(file: Path) -> Path | None:
    """Returns the project's AGENTS.md, if this file does nothing but import it or send the agent to it."""
    if file.name != "CLAUDE.md" or "AGENTS.md" not in (text := text_or_nothing(file)):
        return None
    said = (line for line in _without_comments(text).splitlines() if not _SAYS_NOTHING.fullmatch(line))
    lines = list(islice(said, _LONGEST_POINTER + 1))
    if not lines or sum(map(len, lines)) > _LONGEST_POINTER or not all("AGENTS.md" in line for line in lines):
        return None
    folder = file.parent.parent if any("../AGENTS.md" in line for line in lines) else file.parent
    in_project = folder == file.parent or file.parent.name == ".claude"
    return next(iter(existing(folder / "AGENTS.md")), None) if in_project else None


def is_user_level(path: Path) -> bool:
    """Returns whether a host loads it in all of this person's projects."""
    files = (file for host in hosts_with("layout") for file in layout(host).instruction_files(None))
    return resolved(path) in map(resolved, files)


def resolved(path: Path) -> Path:
    try:
        return Path(os.path.realpath(path))
    except UnicodeEncodeError:  # It was stored in a locale that could spell it.
        return path


def _listed(host: str, place: Path | None, new: Path | None) -> list[Path]:
    return layout(host).instruction_files(place, new)


def _without_comments(text: str) -> str:
    """Returns the text without the HTML comments that stand by themselves, outside code."""
    if "<!--" not in text:
        return text
    lines = split_lines(text)
    for block in reversed(outline(text)):
        if block.kind == "html_block" and lines[block.start].lstrip().startswith("<!--"):
            written = "".join(lines[block.start : block.end])
            lines[block.start : block.end] = [_COMMENT.sub(lambda found: "\n" * found[0].count("\n"), written)]
    return "".join(lines)
