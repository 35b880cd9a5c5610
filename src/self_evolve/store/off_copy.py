"""A copy of the Off periods and exclusions beside the database, from which a new database starts.

They are the one thing that must outlive damage: without them, what was never to be read would be.
"""

import sqlite3
from contextlib import closing, suppress

import msgspec
from msgspec import Struct

from self_evolve.errors import Problem
from self_evolve.store.folder import off_copy_path
from self_evolve.store.saving import replace_file

Row = dict[str, str | int | float | None]
Period = tuple[str | None, float, float | None]
"""A row of `blind_periods`."""

_RELATED = {"projects": "id", "folders": "project", "former_folders": "project", "project_marks": "project"}
"""The tables by which an excluded project is recognised, each with its column for the project."""


class OffCopy(Struct, frozen=True):
    periods: list[Period]
    related: dict[str, list[Row]] = {}

    def joined(self, other: "OffCopy") -> "OffCopy":
        """Returns what either hides. Of two rows with one key, this one's is restored."""
        related = {table: self.related.get(table, []) + other.related.get(table, []) for table in _RELATED}
        return OffCopy(list(dict.fromkeys(self.periods + other.periods)), related)


def of(db: sqlite3.Connection) -> OffCopy:
    periods = list(map(tuple, db.execute("SELECT project, began, ended FROM blind_periods")))
    related = {}
    for table, column in _RELATED.items():
        if any(project for project, _, _ in periods) and _columns(db, table):
            rows = db.execute(f"SELECT * FROM {table} WHERE {column} IN (SELECT project FROM blind_periods)")
            related[table] = list(map(dict, rows))
    return msgspec.convert({"periods": periods, "related": related}, OffCopy)


def salvage(address: str) -> OffCopy | None:
    """Returns what a damaged database holds, or None if those tables cannot be read."""
    with suppress(sqlite3.Error, ValueError, MemoryError), closing(sqlite3.connect(address, uri=True)) as db:
        db.row_factory = sqlite3.Row
        db.execute("PRAGMA writable_schema = ON")  # It makes SQLite pass over a table's broken definition.
        return of(db)
    return None


def load() -> OffCopy | None:
    try:
        return msgspec.json.decode(off_copy_path().read_bytes(), type=OffCopy)
    except (OSError, ValueError):
        return None


def save(copy: OffCopy) -> None:
    replace_file(off_copy_path(), msgspec.json.encode(copy))


def refresh(db: sqlite3.Connection) -> None:
    """Saves the database's periods. If it cannot, the old copy goes, or it would be taken for complete."""
    try:
        save(of(db))
    except Problem:
        off_copy_path().unlink(missing_ok=True)


def restore(db: sqlite3.Connection, copy: OffCopy) -> bool:
    """Stores the copy in a new database, and returns whether every period has its project."""
    for table, column in _RELATED.items():
        known = _columns(db, table)
        for row in copy.related.get(table, []):
            if names := [name for name in known if name in row]:
                query = f"INSERT OR IGNORE INTO {table} ({', '.join(names)}) VALUES ({', '.join('?' * len(names))})"
                db.execute(query, [row[name] for name in names])
        if known:
            db.execute(f"DELETE FROM {table} WHERE {column} NOT IN (SELECT id FROM projects)")
    db.executemany("INSERT INTO blind_periods (project, began, ended) VALUES (?, ?, ?)", copy.periods)
    if any(project is None and ended is None for project, _, ended in copy.periods):
        db.execute("INSERT OR REPLACE INTO settings VALUES ('automatic', 'false')")
    query = "DELETE FROM blind_periods WHERE project NOT NULL AND project NOT IN (SELECT id FROM projects)"
    return not db.execute(query).rowcount


def _columns(db: sqlite3.Connection, table: str) -> list[str]:
    """Returns a table's columns, or none if the database's format lacks the table."""
    return [name for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", (table,))]
