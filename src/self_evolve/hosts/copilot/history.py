"""Copilot CLI's history: a file of events for each session.

The reader is imported late, because a sync with nothing new only lists the sessions.
"""

from collections.abc import Iterator
from pathlib import Path

from self_evolve.hosts.common.history.events import Event
from self_evolve.hosts.common.history.files import file_source, sources_under
from self_evolve.hosts.common.history.jsonl import open_lines
from self_evolve.hosts.common.history.protocol import Skipped, Source, Unreadable
from self_evolve.hosts.copilot.home import copilot_home

HOST = "copilot"


def sources() -> Iterator[Source | Unreadable]:
    home = copilot_home()
    return sources_under(HOST, home / "session-state", lambda parts: parts[1:] == ("events.jsonl",), depth=2)


def sources_in(path: Path) -> list[Source]:
    from self_evolve.hosts.copilot.records import LINES

    with open_lines(path) as stream:
        return [file_source(HOST, path)] if LINES.recognises(stream) else []


def read(source: Source, skipped: Skipped) -> Iterator[Event]:
    from self_evolve.hosts.copilot.records import LINES
    from self_evolve.hosts.copilot.session import Session

    with open_lines(Path(source.path)) as stream:
        yield from Session(source).events(LINES.records(stream, skipped))
