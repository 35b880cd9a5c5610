"""Reads sessions from OpenCode's SQLite file. It also holds login tokens, so it is never copied or written."""

import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from msgspec.json import Decoder

from self_evolve.errors import Problem
from self_evolve.hosts.common.history.events import Event
from self_evolve.hosts.common.history.jsonl import MAX_LINE_BYTES, decode, too_large
from self_evolve.hosts.common.history.protocol import Skipped, Source
from self_evolve.hosts.opencode.records import (
    MESSAGE,
    PART,
    Entry,
    Message,
    Revert,
    Rule,
    Session,
    Time,
    decode_or_count,
)
from self_evolve.hosts.opencode.session import events

MAGIC = b"SQLite format 3\0"
OLDEST_RELEASE = (1, 18, 3)
LOCK_WAIT_SECONDS = 1.0
DEEPEST_SUBAGENT = 10
COLUMNS = {
    "session": {"id", "parent_id", "directory", "version", "permission", "revert", "time_created", "time_updated"},
    "message": {"id", "session_id", "time_created", "time_updated", "data"},
    "part": {"id", "message_id", "time_updated", "data"},
}

# Rows change in place without touching their session. Only the newest message's parts can still be changing.
_SESSIONS = """
SELECT id, time_updated, length(revert),
    (SELECT count(*) || ':' || total(time_updated) FROM message WHERE session_id = session.id),
    (SELECT count(*) || ':' || total(time_updated) FROM part WHERE message_id =
        (SELECT id FROM message WHERE session_id = session.id ORDER BY time_created DESC, id DESC LIMIT 1)),
    (SELECT max(time_created) FROM message WHERE session_id = session.id)
FROM session ORDER BY time_created, id
"""
_SESSION = """
SELECT directory, parent_id, time_created, CAST(permission AS BLOB), CAST(revert AS BLOB) FROM session WHERE id = ?
"""
# Ids hold a time that wraps around, so they only break ties.
_MESSAGES = "SELECT id, time_created, CAST(data AS BLOB) FROM message WHERE session_id = ? ORDER BY time_created, id"
_PARTS = "SELECT id, CAST(data AS BLOB) FROM part WHERE message_id = ? ORDER BY id"

_RULES = Decoder(list[Rule])
_REVERT = Decoder(Revert)


def is_database(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(len(MAGIC)) == MAGIC


def is_opencodes(path: Path) -> bool:
    with _snapshot(path) as database:
        return any(_columns(database, table) for table in COLUMNS)


def sources_in(path: Path) -> list[Source]:
    with _snapshot(path) as database:
        _require_known_schema(database, path)
        rows = database.execute(_SESSIONS).fetchall()
    return [
        Source("opencode", str(path), id_, ":".join(map(str, (updated, *changes))), max(updated, newest or 0) / 1000)
        for id_, updated, *changes, newest in rows
    ]


def require_supported_release(path: Path) -> None:
    """Raises unless the newest release that wrote a session is supported. Old sessions stay after an upgrade."""
    with _snapshot(path) as database:
        versions = [str(version) for (version,) in database.execute("SELECT DISTINCT version FROM session")]
    releases = [_release(version) for version in versions]
    if releases and max(releases) < OLDEST_RELEASE:
        raise Problem(
            "UNSUPPORTED_HOST",
            f"{path} was written by OpenCode {max(versions, key=_release)}, which is too old. It was not read.",
            f"Upgrade OpenCode to {'.'.join(map(str, OLDEST_RELEASE))} or later, and start one session with it.",
        )


def read(source: Source, skipped: Skipped) -> Iterator[Event]:
    with _opened(source) as (database, session):
        if session:
            yield from events(session, _root(database, session), _entries(database, session.id, skipped), skipped)


def messages(source: Source) -> Iterator[Message]:
    """Yields each message that a session did not copy from another."""
    with _opened(source) as (database, session):
        yield from _own_messages(database, session)


def undecoded_parts(source: Source) -> Iterator[tuple[Message, list[tuple[str, bytes]]]]:
    """Yields each of `messages`, with the id and the JSON of each part."""
    with _opened(source) as (database, session):
        for message in _own_messages(database, session):
            yield message, [(name, data or b"") for name, data in database.execute(_PARTS, (message.id,))]


@contextmanager
def _opened(source: Source) -> Iterator[tuple[sqlite3.Connection, Session | None]]:
    """Opens the database, with a limit on the size of a row. The person may have deleted the session meanwhile."""
    with _snapshot(Path(source.path)) as database:
        database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_LINE_BYTES)
        yield database, _session(database, source.part)


def _release(version: str) -> tuple[int, ...]:
    """Parses a version. Development builds, called `local` or `0.0.0-<channel>`, are taken to be new enough."""
    numbers = re.match(r"(?!0\.0\.0)(\d+)\.(\d+)\.(\d+)", version)
    return tuple(map(int, numbers.groups())) if numbers else OLDEST_RELEASE


def _session(database: sqlite3.Connection, id_: str) -> Session | None:
    if not (row := database.execute(_SESSION, (id_,)).fetchone()):
        return None
    directory, parent, created, permission, revert = row
    rules = decode(_RULES, permission or b"")
    return Session(id_, directory or "", Time(created or 0), parent or None, rules, decode(_REVERT, revert or b""))


def _root(database: sqlite3.Connection, session: Session) -> Session:
    for _ in range(DEEPEST_SUBAGENT):
        if not (session.parent_id and (parent := _session(database, session.parent_id))):
            break
        session = parent
    return session


def _messages(database: sqlite3.Connection, session: str, skipped: Skipped) -> Iterator[Message]:
    for message_id, created, data in database.execute(_MESSAGES, (session,)):
        if message := decode_or_count(MESSAGE, data or b"", skipped):
            message.id = message_id
            message.time.created = message.time.created or created
            yield message


def _own_messages(database: sqlite3.Connection, session: Session | None) -> Iterable[Message]:
    return filter(session.has_made, _messages(database, session.id, Skipped())) if session else ()


def _entries(database: sqlite3.Connection, session: str, skipped: Skipped) -> Iterator[Entry]:
    for message in _messages(database, session, skipped):
        parts = []
        for part_id, part_data in database.execute(_PARTS, (message.id,)):
            if part := decode_or_count(PART, part_data or b"", skipped):
                part.id = part_id
                parts.append(part)
        yield message, parts


def _columns(database: sqlite3.Connection, table: str) -> set[str]:
    return {name for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", (table,))}


def _require_known_schema(database: sqlite3.Connection, path: Path) -> None:
    for table, columns in COLUMNS.items():
        if missing := columns - _columns(database, table):
            raise Problem(
                "UNSUPPORTED_HOST",
                f"{path} has an unknown layout: it lacks {table}.{min(missing)}. It was not read.",
                "Upgrade OpenCode and self-evolve. The other hosts are not affected.",
            )


@contextmanager
def _snapshot(path: Path) -> Iterator[sqlite3.Connection]:
    """Opens one read transaction, so that a running host cannot change the rows between queries."""
    real = path.resolve()
    uri = f"{real.as_uri()}?mode=ro{'&immutable=1' if _is_closed_wal_file(real) else ''}"
    try:
        with closing(sqlite3.connect(uri, uri=True, timeout=LOCK_WAIT_SECONDS)) as database:
            database.execute("BEGIN")
            yield database
    except sqlite3.DataError as error:
        raise too_large(
            f"A session in {path} has a record of over {MAX_LINE_BYTES // 2**20} MiB, and was left there."
        ) from error
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
            message = f"{path} is locked by another program. It was not read."
            raise Problem("HISTORY_LOCKED", message, "Try again in a moment.", retryable=True) from error
        message = f"{path} could not be read ({error}). The rest of the history is not affected."
        raise Problem("HISTORY_UNREADABLE", message, "Check that OpenCode itself can open it.") from error


def _is_closed_wal_file(path: Path) -> bool:
    """Whether it is in WAL mode with no log. Even reading one would create side files, and fail in a sandbox."""
    if Path(f"{path}-wal").exists():
        return False
    with path.open("rb") as stream:
        write_version = stream.read(19)[18:]
    return write_version == b"\2"
