"""SQL for the counts that outlive the evidence: of sessions around applied changes, and of friction by day."""

from collections.abc import Collection, Sequence

from msgspec import Struct

from self_evolve.history.store.turns import Reader
from self_evolve.learn.records import LEDGER
from self_evolve.store.database import Database
from self_evolve.store.rows import as_json, save, select


class CountedSession(Struct, frozen=True):
    """One session's counts for one change, with no text. A session that goes on after an Apply is counted in parts."""

    subject: str
    """A lesson's id, or for a change without one, a name for its skill."""
    project: str
    session: int
    at: float
    headless: bool
    extent: int
    """How much of the session there was when it was counted."""
    on_topic: bool
    loaded: bool
    """Whether the agent had loaded the change, and before any friction."""
    incidents: int
    recorded: float


class KnownSession(Struct, frozen=True):
    """A session that has been read, summed up from its receipts."""

    project: str
    host: str
    session: str
    at: float
    headless: bool
    extent: int
    reader: Reader
    """The worst reader among its turns."""
    recorded: float


def known_sessions(db: Database) -> list[KnownSession]:
    """Returns the sessions that still have receipts, the oldest first."""
    query = """SELECT project, host, session, min(at) AS at, max(headless) AS headless,
                      count(*) + sum(calls) + sum(length(skills)) AS extent, min(reader) AS reader,
                      min(recorded) AS recorded
               FROM receipts JOIN cursors USING (turn) GROUP BY project, host, session ORDER BY at"""
    return select(db, KnownSession, query)


def put(db: Database, parts: Sequence[CountedSession]) -> None:
    """Stores the parts, in place of what was counted of those sessions from the same time on."""
    query = "DELETE FROM watched_sessions WHERE subject = ? AND project = ? AND session = ? AND at >= ?"
    db.executemany(query, [(one.subject, one.project, one.session, one.at) for one in parts])
    for part in parts:
        save(db, "watched_sessions", part, key="subject, project, session, at")


def of_subject(db: Database, subject: str) -> list[CountedSession]:
    return select(db, CountedSession, "SELECT * FROM watched_sessions WHERE subject = ? ORDER BY at", (subject,))


def keep_only(db: Database, subjects: Collection[str]) -> None:
    query = "DELETE FROM watched_sessions WHERE subject NOT IN (SELECT value FROM json_each(?))"
    db.execute(query, (as_json(subjects),))


def friction_by_day(db: Database, since: float, headless: bool, without: Collection[str]) -> list[tuple[int, int, int]]:
    """Returns rows of the day since the epoch, its turns that were read, and its incidents.

    `without` holds the projects to leave out.
    """
    wanted = "at >= ?1 AND headless <= ?2 AND project NOT IN (SELECT value FROM json_each(?3))"
    query = f"""SELECT CAST(at / 86400 AS INTEGER) AS day, sum(turns), sum(incidents) FROM (
                    SELECT at, 1 AS turns, 0 AS incidents FROM cursors WHERE reader > 0 AND {wanted}
                    UNION ALL SELECT min(at), 0, 1 FROM observations WHERE host != ?4 AND {wanted} GROUP BY origin
                    UNION ALL SELECT at, 0, incidents FROM (SELECT *, day * 86400 AS at FROM expired_friction)
                        WHERE {wanted}
                ) GROUP BY day"""
    return list(map(tuple, db.execute(query, (since, headless, as_json(without), LEDGER))))
