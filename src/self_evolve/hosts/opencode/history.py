"""OpenCode's history: one database for each release channel, and the JSON files of older releases.

The reader is imported late, because a sync with nothing new only lists the sessions.
"""

import os
from collections.abc import Iterator
from pathlib import Path

from self_evolve.errors import Problem
from self_evolve.hosts.common.history.events import Event
from self_evolve.hosts.common.history.files import file_source, sources_under, unreadable
from self_evolve.hosts.common.history.protocol import Skipped, Source, Unreadable
from self_evolve.hosts.opencode.home import data_folder

HOST = "opencode"


def sources() -> Iterator[Source | Unreadable]:
    data = data_folder()
    for found in _databases(data):
        yield from _sessions_in(found) if isinstance(found, Source) else [found]
    for found in sources_under(HOST, data / "storage" / "session", lambda parts: parts[-1].endswith(".json"), depth=2):
        yield _stored_session(found) if isinstance(found, Source) else found


def sources_in(path: Path) -> list[Source]:
    from self_evolve.hosts.opencode import database, documents

    if database.is_database(path):
        return database.sources_in(path) if database.is_opencodes(path) else []
    return [documents.with_messages(file_source(HOST, path))] if documents.is_session(path) else []


def read(source: Source, skipped: Skipped) -> Iterator[Event]:
    from self_evolve.hosts.opencode import database, documents

    return database.read(source, skipped) if source.part else documents.read(source, skipped)


def _databases(data: Path) -> Iterator[Source | Unreadable]:
    chosen = os.environ.get("OPENCODE_DB", "")
    if chosen not in ("", ":memory:"):
        path = data / chosen
        return sources_under(HOST, path.parent, lambda parts: parts == (path.name,), depth=1)
    return sources_under(HOST, data, lambda parts: Path(parts[0]).match("opencode*.db"), depth=1)


def _sessions_in(file: Source) -> Iterator[Source | Unreadable]:
    from self_evolve.hosts.opencode import database

    path = Path(file.path)
    try:
        sessions = database.sources_in(path)
        database.require_supported_release(path)
    except Problem as problem:
        yield Unreadable(HOST, file.path, problem)
    except OSError as error:
        yield unreadable(HOST, path, error)
    else:
        yield from sessions


def _stored_session(file: Source) -> Source | Unreadable:
    from self_evolve.hosts.opencode import documents

    try:
        return documents.with_messages(file)
    except OSError as error:
        return unreadable(HOST, Path(file.path), error)
