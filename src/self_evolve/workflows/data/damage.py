"""Tells damaged state from sound state."""

from contextlib import closing, suppress

from self_evolve.control import projects
from self_evolve.control import settings as settings_store
from self_evolve.errors import Problem
from self_evolve.history.store import sources
from self_evolve.learn.lessons import current_lessons
from self_evolve.recommend import holds
from self_evolve.recommend import store as recommendations
from self_evolve.store.database import Database, damaged, in_memory, opened
from self_evolve.store.folder import damage_note_path

_COLUMNS = """SELECT one.name, columns.name, columns.type
              FROM sqlite_master AS one, pragma_table_info(one.name) AS columns WHERE one.type = 'table'"""
_KINDS = {"TEXT": "'text', 'blob'", "BLOB": "'blob'", "REAL": "'real', 'integer'", "INTEGER": "'real', 'integer'"}


def find_damage() -> Problem | None:
    """Reads all of the state, and returns the first thing that is wrong with it."""
    try:
        with opened(create=False) as db:
            if cause := _fault_in_tables(db):
                return damaged(cause)
            current_lessons(db, settings_store.load(db))
            for read in (recommendations.in_states, projects.every, sources.every, holds.every):
                read(db)
    except Problem as problem:
        if problem.code not in ("STATE_CORRUPT", "STATE_TOO_NEW"):
            raise
        return problem
    except (LookupError, TypeError, ValueError, MemoryError) as error:
        return damaged(f"its records do not fit together: {type(error).__name__}")
    return None


def note_damage() -> None:
    """Leaves a note for `reinitialize` if a command has met damage that `find_damage` does not see."""
    with suppress(OSError, Problem):
        if not find_damage():
            damage_note_path().touch(mode=0o600)


def _fault_in_tables(db: Database) -> str | None:
    with closing(in_memory()) as fresh:
        expected = fresh.execute(_COLUMNS).fetchall()
    if missing := {column[:2] for column in expected} - {tuple(column)[:2] for column in db.execute(_COLUMNS)}:
        return "it lacks {}.{}".format(*min(missing))
    if (verdict := db.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
        return str(verdict)
    if orphan := db.execute("PRAGMA foreign_key_check").fetchone():
        return f"a row of {orphan[0]} has lost its row of {orphan[2]}"
    for table, column, kind in expected:
        if db.execute(f"SELECT 1 FROM {table} WHERE typeof({column}) NOT IN ('null', {_KINDS[kind]})").fetchone():
            return f"{table}.{column} holds the wrong kind of value"
        if kind == "TEXT":
            db.execute(f"SELECT DISTINCT {column} FROM {table}").fetchall()  # It raises on bytes that are not text.
    return None
