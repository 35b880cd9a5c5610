"""Deleting stored data. A change that is in place always keeps what Undo needs."""

import time
from collections.abc import Iterable

from self_evolve.learn.records import LEDGER
from self_evolve.recommend.records import IN_PLACE
from self_evolve.store.database import Database
from self_evolve.store.rows import as_json

_MOST_ACTIVITY = 10_000
_IN_PLACE = f"state IN {IN_PLACE}"
_LISTED = "IN (SELECT value FROM json_each(?))"


def evidence_recorded_before(db: Database, moment: float) -> int:
    """Receipts and excerpts. An observation that supports a lesson stays, as a count."""
    db.execute("DELETE FROM receipts WHERE recorded < ?", (moment,))
    db.execute("DELETE FROM trials WHERE recorded < ?", (moment,))
    loose = _expire_observations(db, "recorded < ? AND lesson IS NULL", moment)
    query = "UPDATE observations SET excerpt = '', error = '', commands = '[]' WHERE recorded < ? AND excerpt != ''"
    return loose + db.execute(query, (moment,)).rowcount


def observations_of(db: Database, lessons: Iterable[str]) -> int:
    return _expire_observations(db, f"lesson {_LISTED}", as_json(list(lessons)))


def _expire_observations(db: Database, condition: str, parameter: object) -> int:
    """Their number for each day stays, or the past would look calmer than it was."""
    db.execute(
        f"""INSERT INTO expired_friction
            SELECT project, CAST(at / 86400 AS INTEGER) AS day, headless, count(DISTINCT origin) FROM observations
            WHERE {condition} AND host != '{LEDGER}' GROUP BY project, day, headless
            ON CONFLICT DO UPDATE SET incidents = incidents + excluded.incidents""",
        (parameter,),
    )
    return db.execute(f"DELETE FROM observations WHERE {condition}", (parameter,)).rowcount


def decisions_before(db: Database, moment: float) -> int:
    live = f"SELECT id FROM recommendations WHERE (state = 'pending' OR {_IN_PLACE})"
    db.execute(
        f"""DELETE FROM activity WHERE (at < ? OR id <= (SELECT max(id) FROM activity) - ?)
            AND at < ? AND NOT EXISTS ({live} AND instr(message, recommendations.id))""",
        (moment, _MOST_ACTIVITY, time.time() - 24 * 3600),  # The last day's entries are the budgets' count.
    )
    # Undoing a change brings back those whose place it took.
    replaced = f"SELECT value FROM recommendations, json_each(draft, '$.ends') WHERE {_IN_PLACE}"
    query = f"DELETE FROM recommendations WHERE updated < ? AND id NOT IN ({live}) AND id NOT IN ({replaced})"
    return db.execute(query, (moment,)).rowcount


def recommendations(db: Database, ids: Iterable[str]) -> int:
    query = f"DELETE FROM recommendations WHERE id {_LISTED} AND NOT {_IN_PLACE}"
    return db.execute(query, (as_json(list(ids)),)).rowcount


def observations(db: Database, project: str) -> int:
    """With everything else that quotes the project's history."""
    for table in ("regression_cases", "trials", "exposed_cases", "watched_sessions"):
        db.execute(f"DELETE FROM {table} WHERE project = ?", (project,))
    return db.execute("DELETE FROM observations WHERE project = ?", (project,)).rowcount


def reading_record(db: Database, project: str) -> None:
    """An explicit `learn` may then read the project again. Automatic work goes on from now."""
    db.execute("DELETE FROM cursors WHERE project = ?", (project,))
    db.execute("DELETE FROM expired_friction WHERE project = ?", (project,))
    db.execute("DELETE FROM sources WHERE id IN (SELECT source FROM project_sources WHERE project = ?)", (project,))
    db.execute("UPDATE projects SET purged_at = ? WHERE id = ?", (time.time(), project))


def lessons(db: Database, project: str) -> None:
    """Rejected ones too."""
    kept = f"SELECT lesson FROM recommendations WHERE {_IN_PLACE}"
    db.execute(f"DELETE FROM lessons WHERE project = ? AND id NOT IN ({kept})", (project,))
    db.execute("DELETE FROM ledger_drafts WHERE project = ?", (project,))


def wordless_holds(db: Database, project: str) -> None:
    db.execute("DELETE FROM holds WHERE lesson LIKE ? || ':%'", (project,))
    db.execute("DELETE FROM dropped_evidence WHERE project = ?", (project,))


def excerpts(db: Database) -> None:
    db.execute("UPDATE observations SET excerpt = '', error = '', commands = '[]'")
    db.execute("DELETE FROM regression_cases")
    db.execute("DELETE FROM trials")


def global_lessons(db: Database) -> None:
    db.execute("UPDATE lessons SET global_lesson = NULL")
    db.execute(f"DELETE FROM global_lessons WHERE id NOT IN (SELECT lesson FROM recommendations WHERE {_IN_PLACE})")


def whereabouts(db: Database, project: str) -> None:
    """What is left is a hash. An exclusion keeps the root, by which it covers the folders inside."""
    db.execute("DELETE FROM folders WHERE project = ?", (project,))
    db.execute("DELETE FROM ledgers WHERE project = ?", (project,))
    needed = f"""SELECT project FROM recommendations WHERE {_IN_PLACE} AND project NOT NULL
                 UNION SELECT project FROM blind_periods WHERE project NOT NULL"""
    db.execute(f"UPDATE projects SET root = '' WHERE id = ? AND id NOT IN ({needed})", (project,))
