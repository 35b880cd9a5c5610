"""SQL for what is remembered of ledgers, their lines and their draft files. The files themselves hold the words."""

import time

from msgspec import Struct

from self_evolve.store.database import Database
from self_evolve.store.rows import save, select


class LineMark(Struct, frozen=True):
    """A line's time and whether it counts. It has only a date, so both are settled when it is first seen."""

    id: int
    project: str
    at: float
    counts: bool


class DraftMark(Struct, frozen=True):
    """A draft file that has been in the inbox."""

    path: str
    project: str
    lesson: str
    recommendation: str
    hash: str
    generated: bool


def roots(db: Database) -> dict[str, str]:
    """Returns the project of each folder that is known to have a ledger."""
    return dict(db.execute("SELECT root, project FROM ledgers").fetchall())


def session_folders(db: Database) -> list[str]:
    return [path for (path,) in db.execute("SELECT path FROM folders")]


def last_read_at(db: Database, root: str) -> float | None:
    return next((float(row[0]) for row in db.execute("SELECT looked FROM ledgers WHERE root = ?", (root,))), None)


def record_read(db: Database, root: str, project: str, marks: list[LineMark]) -> None:
    """Stores that the ledger was read now, and the marks of its new lines."""
    db.execute("INSERT OR REPLACE INTO ledgers VALUES (?, ?, ?)", (root, project, time.time()))
    rows = [(mark.id, mark.project, mark.at, mark.counts) for mark in marks]
    db.executemany("INSERT OR IGNORE INTO ledger_lines VALUES (?, ?, ?, ?)", rows)


def line_marks(db: Database, project: str) -> dict[int, LineMark]:
    return {mark.id: mark for mark in select(db, LineMark, "SELECT * FROM ledger_lines WHERE project = ?", (project,))}


def forget_line(db: Database, line: int) -> None:
    db.execute("DELETE FROM ledger_lines WHERE id = ?", (line,))


def draft_marks(db: Database) -> dict[str, DraftMark]:
    return {mark.path: mark for mark in select(db, DraftMark, "SELECT * FROM ledger_drafts")}


def draft_mark(db: Database, path: str) -> DraftMark | None:
    return next(iter(select(db, DraftMark, "SELECT * FROM ledger_drafts WHERE path = ?", (path,))), None)


def topic_drafted_at(db: Database, path: str) -> str:
    """Returns the topic whose draft file is or was at the path, or ""."""
    query = "SELECT topic FROM ledger_drafts JOIN lessons ON lessons.id = ledger_drafts.lesson WHERE path = ?"
    return next((str(topic) for (topic,) in db.execute(query, (path,))), "")


def put_draft_mark(db: Database, mark: DraftMark) -> None:
    save(db, "ledger_drafts", mark, key="path")


def forget_draft(db: Database, path: str) -> None:
    db.execute("DELETE FROM ledger_drafts WHERE path = ?", (path,))
