"""The audit trail. Its messages name ids and counts, never a person's words or a project."""

import time

from msgspec import Struct

from self_evolve.store.database import Database
from self_evolve.store.rows import select

_SLACK = 60


class Entry(Struct, frozen=True):
    at: float
    action: str
    message: str
    automatic: bool


def record(db: Database, action: str, message: str, *, automatic: bool = False) -> None:
    db.execute(
        "INSERT INTO activity (at, action, message, automatic) VALUES (?, ?, ?, ?)",
        (time.time(), action, message, automatic),
    )


def latest(db: Database, limit: int) -> list[Entry]:
    return select(db, Entry, "SELECT * FROM activity ORDER BY id DESC LIMIT ?", (limit,))


def count_automatic(db: Database, action: str, seconds: float, *, after: int = 0) -> int:
    """Counts the entries of the last `seconds` that follow the entry `after`, and none from the future."""
    query = "SELECT count(*) FROM activity WHERE action = ? AND at > ? AND at <= ? AND automatic AND id > ?"
    now = time.time()
    return int(db.execute(query, (action, now - seconds, now + _SLACK, after)).fetchone()[0])


def last_by_person(db: Database, action: str) -> int:
    """Returns the id of the last such entry, or 0. Ids keep their order whatever the clock does."""
    query = "SELECT max(id) FROM activity WHERE action = ? AND NOT automatic"
    return int(db.execute(query, (action,)).fetchone()[0] or 0)
