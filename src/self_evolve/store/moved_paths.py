"""Rewrites the stored paths of a project whose folder has moved. A new column that holds such a path belongs here."""

import os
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

    def moved(value: Any, is_path: bool = True) -> Any:
        if isinstance(value, dict):
            return {name: moved(one, name in _PATH_FIELDS) for name, one in value.items()}
        if isinstance(value, list):
            return [moved(one, is_path) for one in value]
        if is_path and isinstance(value, str) and Path(value).is_relative_to(old):
            return str(new / Path(value).relative_to(old))
        return value

    for row in db.execute("SELECT * FROM recommendations WHERE project = ?", (project,)).fetchall():
        target = moved(row["target"])
        if not is_same_checkout and row["state"] == "applied" and _bytes_of(target) == row["original"]:
            continue
        nested = moved({name: msgspec.json.decode(row[name]) for name in _JSON_COLUMNS})
        db.execute(
            f"UPDATE recommendations SET target = ?, nonce = ?, {' = ?, '.join(nested)} = ? WHERE id = ?",
            (
                target,
                row["nonce"] if is_same_checkout else os.urandom(16).hex(),
                *map(as_json, nested.values()),
                row["id"],
            ),
        )
    for table, column in (("ledgers", "root"), ("ledger_drafts", "path")):
        for (path,) in db.execute(f"SELECT {column} FROM {table} WHERE project = ?", (project,)).fetchall():
            db.execute(f"UPDATE OR REPLACE {table} SET {column} = ? WHERE {column} = ?", (moved(path), path))


def _bytes_of(path: str) -> bytes | None:
    try:
        return Path(path).read_bytes() if Path(path).is_file() else None
    except OSError:
        return None
