"""What is kept of each typed turn. Its receipt expires. Its cursor stays, so that it is never paid for twice."""

import json
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum
from operator import attrgetter

from msgspec import Struct

from self_evolve.control.run import Window
from self_evolve.store.database import Database
from self_evolve.store.rows import as_json


class Reader(IntEnum):
    """The best reader that has seen a turn."""

    NONE = 0
    OFFLINE = 1
    MODEL = 2
    NEVER = 3
    """It says nothing new, or its transcript is gone."""


class Receipt(Struct, frozen=True, gc=False):
    """Where a typed turn is in its transcript, and counts of what followed. It holds no text."""

    turn: int
    project: str
    host: str
    session: str
    position: int
    at: float
    headless: bool
    repeated: bool
    skills: tuple[str, ...]
    calls: int
    failures: int


class Cursor(Struct, frozen=True, gc=False):
    """How far a typed turn has been read."""

    at: float
    reader: Reader
    has_receipt: bool


_SMALL_CACHE_KIB = 4000
_IN_WINDOW = "project = ? AND at >= ? AND headless <= ?"


@contextmanager
def small_page_cache(db: Database) -> Iterator[None]:
    """Shrinks SQLite's cache for a while. `add` visits each page once, so a large one would only take memory."""
    (usual,) = db.execute("PRAGMA cache_size").fetchone()
    db.execute(f"PRAGMA cache_size = -{_SMALL_CACHE_KIB}")
    try:
        yield
    finally:
        db.execute(f"PRAGMA cache_size = {usual}")


def add(db: Database, receipts: Sequence[Receipt]) -> list[Receipt]:
    """Stores the receipts and returns the new ones. A known turn's counts are updated, as the agent may work on."""
    query = "SELECT turn FROM cursors WHERE turn IN (SELECT value FROM json_each(?))"
    known = {turn for (turn,) in db.execute(query, (as_json([receipt.turn for receipt in receipts]),))}
    new: list[Receipt] = []
    again: list[Receipt] = []
    for receipt in receipts:
        (again if receipt.turn in known else new).append(receipt)
        known.add(receipt.turn)
    # In the order of the tables, so that each page is fetched once.
    new.sort(key=attrgetter("turn"))
    now, unread, never = time.time(), Reader.NONE.value, Reader.NEVER.value
    db.executemany(
        "INSERT INTO cursors VALUES (?, ?, ?, ?, ?)",
        ((r.turn, r.project, r.at, int(r.headless), never if r.repeated else unread) for r in new),
    )
    db.executemany(
        "INSERT INTO receipts VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        ((r.turn, r.host, r.session, r.position, as_json(r.skills), r.calls, r.failures, now) for r in new),
    )
    db.executemany(
        "UPDATE receipts SET skills = ?, calls = ?, failures = ? WHERE turn = ? AND session = ?",
        ((as_json(r.skills), r.calls, r.failures, r.turn, r.session) for r in again),
    )
    return new


def cursors(db: Database, project: str, window: Window) -> dict[int, Cursor]:
    query = f"SELECT turn, at, reader, recorded FROM cursors LEFT JOIN receipts USING (turn) WHERE {_IN_WINDOW}"
    rows = db.execute(query, (project, window.since, window.headless))
    readers = list(Reader)
    return {turn: Cursor(at, readers[reader], recorded is not None) for turn, at, reader, recorded in rows}


def waiting(db: Database, project: str, window: Window, reader: Reader) -> tuple[int, float]:
    """Returns how many turns that reader has yet to see, and the time of the oldest."""
    query = f"SELECT count(*), min(at) FROM cursors WHERE {_IN_WINDOW} AND reader < ?"
    count, oldest = db.execute(query, (project, window.since, window.headless, reader)).fetchone()
    return count, oldest if count else time.time()


def mark_read(db: Database, turns: Iterable[int], reader: Reader) -> None:
    query = "UPDATE cursors SET reader = max(reader, ?) WHERE turn IN (SELECT value FROM json_each(?))"
    db.execute(query, (reader, as_json(list(turns))))


def mark_missing(db: Database, turns: Iterable[int]) -> None:
    """Ends the wait for turns whose transcript is gone. An unread one is forgotten, in case the file comes back."""
    gone = list(turns)
    db.executemany("DELETE FROM cursors WHERE turn = ? AND reader = 0", [(turn,) for turn in gone])
    mark_read(db, gone, Reader.NEVER)


class Coverage(Struct, frozen=True):
    turns: int
    sessions: int
    projects: int
    hosts: list[str]
    headless_turns: int


def coverage(db: Database, since: float) -> Coverage:
    query = """SELECT count(*), count(DISTINCT host || session), count(DISTINCT project),
                      json_group_array(DISTINCT host), total(headless)
               FROM cursors JOIN receipts USING (turn) WHERE at >= ?"""
    turns, sessions, projects, hosts, headless = db.execute(query, (since,)).fetchone()
    return Coverage(turns, sessions, projects, sorted(json.loads(hosts)), int(headless))


def with_skill(db: Database, name: str) -> list[tuple[int, str, str]]:
    """Returns the turn, project and session of each turn after which that skill loaded, the latest first."""
    query = """SELECT turn, project, session FROM receipts JOIN cursors USING (turn) WHERE NOT headless
               AND EXISTS (SELECT 1 FROM json_each(skills) WHERE value = ?) ORDER BY at DESC"""
    return [(turn, project, session) for turn, project, session in db.execute(query, (name,))]


class SessionStart(Struct, frozen=True):
    project: str
    host: str
    at: float


def session_starts(db: Database) -> list[SessionStart]:
    """Returns the start of each session that a person typed in, and that still has receipts."""
    query = """SELECT project, host, min(at) FROM receipts JOIN cursors USING (turn) WHERE NOT headless
               GROUP BY project, host, session"""
    return [SessionStart(*row) for row in db.execute(query)]


def latest_sessions(db: Database, project: str, window: Window, most: int) -> list[str]:
    query = f"""SELECT session FROM cursors JOIN receipts USING (turn) WHERE {_IN_WINDOW}
                GROUP BY session ORDER BY max(at) DESC LIMIT ?"""
    return [row[0] for row in db.execute(query, (project, window.since, window.headless, most))]


def skills_loaded(db: Database) -> set[str]:
    return {row[0] for row in db.execute("SELECT DISTINCT value FROM receipts, json_each(skills) WHERE skills != '[]'")}


def first_read(db: Database, project: str) -> float | None:
    """Returns the time of the project's oldest turn that has been synced."""
    moment: float | None = db.execute("SELECT min(at) FROM cursors WHERE project = ?", (project,)).fetchone()[0]
    return moment


def any_read(db: Database) -> bool:
    return db.execute("SELECT 1 FROM cursors WHERE reader > 0").fetchone() is not None


def are_all_headless(db: Database) -> bool:
    """Whether there are turns, and all of them are from headless runs."""
    query = "SELECT EXISTS (SELECT 1 FROM cursors) AND NOT EXISTS (SELECT 1 FROM cursors WHERE NOT headless)"
    return bool(db.execute(query).fetchone()[0])
