"""SQL for cached trials, and for the cases that a search has used."""

import time
from collections.abc import Iterable

from self_evolve.store.database import Database
from self_evolve.store.rows import as_json


def cached_trials(db: Database, keys: Iterable[str]) -> dict[str, bool]:
    query = "SELECT key, passed FROM trials WHERE key IN (SELECT value FROM json_each(?))"
    return {key: bool(passed) for key, passed in db.execute(query, (as_json(list(keys)),))}


def cache_trials(db: Database, trials: Iterable[tuple[str, str | None, bool]]) -> None:
    """Stores trials. Each is a key, the project that the query came from, and whether it passed."""
    db.executemany("INSERT OR REPLACE INTO trials VALUES (?, ?, ?, ?)", [(*trial, time.time()) for trial in trials])


def used_keys(db: Database, keys: Iterable[str]) -> set[str]:
    query = "SELECT key FROM exposed_cases WHERE key IN (SELECT value FROM json_each(?))"
    return {row[0] for row in db.execute(query, (as_json(list(keys)),))}


def mark_used(db: Database, cases: Iterable[tuple[str, str | None]]) -> None:
    db.executemany("INSERT OR IGNORE INTO exposed_cases VALUES (?, ?)", list(cases))
