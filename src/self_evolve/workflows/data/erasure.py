"""SQL that deletes stored data across features. A change that is in place always keeps what Undo needs."""

import time
from collections.abc import Iterable

from self_evolve.guards import store as guard_store
from self_evolve.learn.records import LEDGER
from self_evolve.recommend.records import IN_PLACE
from self_evolve.store.database import Database
from self_evolve.store.rows import as_json

_MOST_ACTIVITY = 10_000
_IN_PLACE = f"state IN {IN_PLACE}"
_MEASURED = ("trials", "replays", "unfinished_calls")
_LISTED = "IN (SELECT value FROM json_each(?))"


def expire_evidence(db: Database, moment: float) -> int:
    """Deletes old receipts, trials and excerpts, and returns how many rows with text that may have touched.

    An observation that supports a lesson stays, as a count.
    """
    db.execute("DELETE FROM receipts WHERE recorded < ?", (moment,))
    db.execute("UPDATE backtests SET examples = '[]' WHERE recorded < ?", (moment,))
    measured = sum(db.execute(f"DELETE FROM {table} WHERE recorded < ?", (moment,)).rowcount for table in _MEASURED)
    loose = _expire_observations(db, "recorded < ? AND lesson IS NULL", moment)
    query = "UPDATE observations SET excerpt = '', error = '', commands = '[]' WHERE recorded < ? AND excerpt != ''"
    return measured + loose + db.execute(query, (moment,)).rowcount


def expire_observations_of(db: Database, lessons: Iterable[str]) -> int:
    return _expire_observations(db, f"lesson {_LISTED}", as_json(list(lessons)))


def expire_decisions(db: Database, moment: float) -> int:
    """Deletes old activity and old recommendations that nothing needs, and returns how many recommendations."""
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


def delete_recommendations(db: Database, ids: Iterable[str]) -> int:
    query = f"DELETE FROM recommendations WHERE id {_LISTED} AND NOT {_IN_PLACE}"
    return db.execute(query, (as_json(list(ids)),)).rowcount


def delete_observations(db: Database, project: str) -> int:
    """Deletes a project's observations, with everything else that quotes its history. Returns how many observations."""
    for table in ("regression_cases", *_MEASURED, "exposed_cases", "watched_sessions", "backtests"):
        db.execute(f"DELETE FROM {table} WHERE project = ?", (project,))
    db.execute("DELETE FROM unfinished_calls WHERE project IS NULL")  # A global change is tested on projects' requests.
    guard_store.delete_counts(project)
    return db.execute("DELETE FROM observations WHERE project = ?", (project,)).rowcount


def forget_what_was_read(db: Database, project: str) -> None:
    """Deletes the record of what was read in a project.

    An explicit `learn` may then read it again, and automatic work goes on from now.
    """
    db.execute("DELETE FROM cursors WHERE project = ?", (project,))
    db.execute("DELETE FROM expired_friction WHERE project = ?", (project,))
    db.execute("DELETE FROM sources WHERE id IN (SELECT source FROM project_sources WHERE project = ?)", (project,))
    db.execute("UPDATE projects SET purged_at = ? WHERE id = ?", (time.time(), project))


def delete_lessons(db: Database, project: str) -> None:
    """Deletes a project's lessons, rejected ones too, except those whose change is in place."""
    kept = f"SELECT lesson FROM recommendations WHERE {_IN_PLACE}"
    db.execute(f"DELETE FROM lessons WHERE project = ? AND id NOT IN ({kept})", (project,))
    db.execute("DELETE FROM ledger_drafts WHERE project = ?", (project,))
    db.execute("DELETE FROM team_readings WHERE project = ?", (project,))
    db.execute("DELETE FROM team_choices WHERE project = ?", (project,))


def delete_rejection_markers(db: Database, project: str) -> None:
    """Deletes a project's hashed holds, and its record of dropped evidence."""
    db.execute("DELETE FROM holds WHERE lesson LIKE ? || ':%'", (project,))
    db.execute("DELETE FROM dropped_evidence WHERE project = ?", (project,))


def delete_excerpts(db: Database) -> None:
    db.execute("UPDATE observations SET excerpt = '', error = '', commands = '[]'")
    db.execute("UPDATE backtests SET examples = '[]'")
    for table in ("regression_cases", *_MEASURED):
        db.execute(f"DELETE FROM {table}")


def delete_global_lessons(db: Database) -> None:
    db.execute("UPDATE lessons SET global_lesson = NULL")
    db.execute(f"DELETE FROM global_lessons WHERE id NOT IN (SELECT lesson FROM recommendations WHERE {_IN_PLACE})")


def delete_paths(db: Database, project: str) -> None:
    """Deletes a project's paths, which leaves only a hash.

    The root stays for a change in place, and for an exclusion, which covers the folders inside it.
    """
    db.execute("DELETE FROM folders WHERE project = ?", (project,))
    db.execute("DELETE FROM ledgers WHERE project = ?", (project,))
    needed = f"""SELECT project FROM recommendations WHERE {_IN_PLACE} AND project NOT NULL
                 UNION SELECT project FROM blind_periods WHERE project NOT NULL"""
    db.execute(f"UPDATE projects SET root = '' WHERE id = ? AND id NOT IN ({needed})", (project,))
    db.execute(f"DELETE FROM former_folders WHERE project = ? AND project NOT IN ({needed})", (project,))


def _expire_observations(db: Database, condition: str, parameter: object) -> int:
    """Deletes observations, and keeps their number for each day, or the past would look calmer than it was."""
    db.execute(
        f"""INSERT INTO expired_friction
            SELECT project, CAST(at / 86400 AS INTEGER) AS day, headless, count(DISTINCT origin) FROM observations
            WHERE {condition} AND host != '{LEDGER}' GROUP BY project, day, headless
            ON CONFLICT DO UPDATE SET incidents = incidents + excluded.incidents""",
        (parameter,),
    )
    return db.execute(f"DELETE FROM observations WHERE {condition}", (parameter,)).rowcount
