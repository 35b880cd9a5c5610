"""What a host's transcript reader offers."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from msgspec import Struct, field

from self_evolve.errors import Problem
from self_evolve.hosts.common.history.events import Event

LONGEST_KIND = 60
MOST_KINDS = 100


class Source(Struct, frozen=True):
    """One session's record. It is always read from its start, so a reader keeps nothing between reads."""

    host: str
    path: str
    part: str
    """The session inside a file that holds several, else ""."""
    stamp: str
    """Changes whenever the content does, and is found without reading the content."""
    modified: float


class Skipped(Struct):
    """What a reader passed over, for `health` to show."""

    bad_lines: int = 0
    unknown_records: Counter[str] = field(default_factory=Counter)

    def note_unknown(self, kind: str) -> None:
        kind = kind[:LONGEST_KIND]
        has_room = kind in self.unknown_records or len(self.unknown_records) < MOST_KINDS
        self.unknown_records[kind if has_room else "other"] += 1


class Unreadable(Struct, frozen=True):
    """A folder or database that could not be listed."""

    host: str
    path: str
    problem: Problem


class History(Protocol):
    def sources(self) -> Iterator[Source | Unreadable]:
        """Yields every session in the host's own folders, which follow `HOME` and the host's variables."""

    def sources_in(self, path: Path) -> list[Source]:
        """Returns the sessions in one file, judged by its content: none if the file is not this host's."""

    def read(self, source: Source, skipped: Skipped) -> Iterator[Event]:
        """Yields the events in order. Raises `OSError` or `Problem` if the source as a whole cannot be read."""


class Retention(Protocol):
    """The part of a host that deletes its own history."""

    def deletion_note(self, since: float) -> str | None:
        """Returns what to tell the person if the host can have deleted transcripts written after `since`."""
