"""Rewrites the stored paths of a project whose folder has moved. A new column that holds such a path belongs here."""

import os
import sqlite3
from pathlib import Path
from typing import Any

import msgspec

from self_evolve.store.database import Database
from self_evolve.store.rows import as_json

_JSON_COLUMNS = ("links", "made_folders", "companions", "draft")
_PATH_FIELDS = ("path", "links", "made_folders")


def move_paths(db: Database, project: str, old: Path, new: Path, *, is_same_checkout: bool) -> None:
    """Moves the project's paths from under `old` to under `new`.

    If `new` is another clone, an approval that was shown is void, and an applied change moves only if its file differs
    there from the bytes before the change.
    """
    for row in db.execute("SELECT * FROM recommendations WHERE project = ?", (project,)).fetchall():
        if not is_same_checkout and row["state"] == "applied":
            there = bytes_of(_moved(row["target"], old, new))
            if there == row["original"] or (there is None and not row["removes"]):
                continue
        _move_row(db, row, old, new, row["nonce"] if is_same_checkout else os.urandom(16).hex())
    for table, column in (("ledgers", "root"), ("ledger_drafts", "path")):
        for (path,) in db.execute(f"SELECT {column} FROM {table} WHERE project = ?", (project,)).fetchall():
            db.execute(f"UPDATE OR REPLACE {table} SET {column} = ? WHERE {column} = ?", (_moved(path, old, new), path))


def move_change(db: Database, recommendation: str, old: Path, new: Path) -> None:
    """Moves one applied change's paths from under `old` to under `new`."""
    for row in db.execute("SELECT * FROM recommendations WHERE id = ?", (recommendation,)).fetchall():
        _move_row(db, row, old, new, row["nonce"])


def _move_row(db: Database, row: sqlite3.Row, old: Path, new: Path, nonce: str) -> None:
    nested = _moved({name: msgspec.json.decode(row[name]) for name in _JSON_COLUMNS}, old, new)
    db.execute(
        f"UPDATE recommendations SET target = ?, nonce = ?, {' = ?, '.join(nested)} = ? WHERE id = ?",
        (_moved(row["target"], old, new), nonce, *map(as_json, nested.values()), row["id"]),
    )


def _moved(value: Any, old: Path, new: Path, is_path: bool = True) -> Any:
    if isinstance(value, dict):  # A guard's path is from the top of its project.
        return {
            name: one if name == "guard" else _moved(one, old, new, name in _PATH_FIELDS) for name, one in value.items()
        }
    if isinstance(value, list):
        return [_moved(one, old, new, is_path) for one in value]
    if is_path and isinstance(value, str) and Path(value).is_relative_to(old):
        return str(new / Path(value).relative_to(old))
    return value


def bytes_of(path: Path | str) -> bytes | None:
    try:
        return Path(path).read_bytes() if Path(path).is_file() else None
    except OSError:
        return None
