"""SQL for cached trials, the cases that a search has used, the calls of unfinished runs, and calm sessions."""

import json
import time
from collections.abc import Iterable, Mapping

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


def kept_results(db: Database, keys: Iterable[str]) -> dict[str, str]:
    query = "SELECT key, result FROM unfinished_calls WHERE key IN (SELECT value FROM json_each(?))"
    return dict(map(tuple, db.execute(query, (as_json(list(keys)),))))


def keep_results(db: Database, project: str | None, results: Mapping[str, str]) -> None:
    rows = [(key, project, result, time.time()) for key, result in results.items()]
    db.executemany("INSERT OR REPLACE INTO unfinished_calls VALUES (?, ?, ?, ?)", rows)


def drop_results(db: Database, keys: Iterable[str]) -> None:
    db.execute("DELETE FROM unfinished_calls WHERE key IN (SELECT value FROM json_each(?))", (as_json(list(keys)),))


def unfinished_results(db: Database, projects: Iterable[str], *, with_global: bool) -> list[object]:
    query = """SELECT result FROM unfinished_calls
               WHERE project IN (SELECT value FROM json_each(?)) OR (? AND project IS NULL) ORDER BY recorded"""
    return [json.loads(result) for (result,) in db.execute(query, (as_json(list(projects)), with_global))]


def calm_sessions(db: Database, projects: Iterable[str], most: int, *, headless: bool) -> list[tuple[str, str]]:
    """Returns the project and id of the latest sessions that have a turn with no failure, those with work first."""
    query = """SELECT project, session FROM receipts JOIN cursors USING (turn)
               WHERE project IN (SELECT value FROM json_each(?)) AND NOT failures AND headless <= ?
               GROUP BY project, session ORDER BY max(calls > 0) DESC, max(at) DESC LIMIT ?"""
    return [(project, session) for project, session in db.execute(query, (as_json(list(projects)), headless, most))]
