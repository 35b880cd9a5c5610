"""The audit trail. Its messages name ids and counts, never a person's words or a project."""

import time

from msgspec import Struct

from self_evolve.store.database import Database
from self_evolve.store.rows import select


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


def count_automatic(db: Database, action: str, since: float) -> int:
    query = "SELECT count(*) FROM activity WHERE action = ? AND at > ? AND automatic"
    return int(db.execute(query, (action, since)).fetchone()[0])
