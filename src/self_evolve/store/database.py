"""Opening the database, and transactions on it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from self_evolve.errors import Problem
from self_evolve.store import off_copy
from self_evolve.store.folder import (
    database_files,
    database_path,
    lock,
    make_private,
    state_folder,
    tombstone_path,
    unwritable,
)
from self_evolve.store.migrations import MIGRATIONS

Database = sqlite3.Connection

REINITIALIZE = "self-evolve reinitialize --confirm REINITIALIZE SELF-EVOLVE"
_CACHE_KIB = 16_000
_BUSY_SECONDS = 60
_OUT_OF_REACH = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_READONLY,
}


@contextmanager
def opened(*, create: bool = True) -> Iterator[Database]:
    """Opens the state. Without `create`, a person who has none yet sees the defaults and nothing is written."""
    _refuse_if_purged()
    try:
        if create and not database_path().exists():
            _create()
        with closing(_connect()) as stored, closing(_up_to_date(stored)) as db:
            db.row_factory = sqlite3.Row
            db.execute("PRAGMA foreign_keys = ON")
            db.execute("PRAGMA secure_delete = ON")
            # Turns are keyed by a hash, so one project's lie on every page of their tables.
            db.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
            yield db
    except sqlite3.DatabaseError as error:
        if isinstance(error, sqlite3.IntegrityError | sqlite3.ProgrammingError):
            raise
        if _code(error) == sqlite3.SQLITE_BUSY:
            message = f"Another process is holding {database_path()}. What was finished is kept."
            raise Problem("STATE_BUSY", message, "Let it end, then run the command again.", retryable=True) from error
        raise (unwritable(error) if _is_out_of_reach(error) else damaged(str(error))) from error


@contextmanager
def transaction(db: Database) -> Iterator[None]:
    """Opens a transaction with the write lock taken, so that what is checked inside still holds at the commit."""
    db.execute("BEGIN IMMEDIATE")
    with db:
        _refuse_if_purged()
        yield


def erase_deleted_text(db: Database) -> bool:
    """Erases deleted rows from free pages and the write-ahead log. Returns False if a reader kept the log open."""
    db.execute("VACUUM")
    return not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]


@contextmanager
def without_waiting(db: Database) -> Iterator[None]:
    """Makes a locked database fail at once, for work that can be left to a later command."""
    db.execute("PRAGMA busy_timeout = 0")
    try:
        yield
    finally:
        db.execute(f"PRAGMA busy_timeout = {_BUSY_SECONDS * 1000}")


def in_memory() -> Database:
    """Returns an empty database of the current format."""
    db = sqlite3.connect(":memory:", isolation_level=None)
    _apply_steps(db)
    return db


def copy_in_memory(db: Database) -> Database:
    copy = sqlite3.connect(":memory:", isolation_level=None)
    db.backup(copy)
    copy.row_factory = db.row_factory
    return copy


def read_only_address() -> str:
    """Returns the address at which the database can be read without any of its files being changed or made."""
    return f"{database_path().as_uri()}?{'mode=ro' if _has_log(database_path()) else 'mode=ro&immutable=1'}"


def damaged(cause: str) -> Problem:
    return Problem(
        "STATE_CORRUPT",
        f"The state in {database_path()} is damaged ({cause}). It was left as it is, and automatic work is Off.",
        f"Restore the file from a backup, or set it aside and start again with: {REINITIALIZE}",
    )


def _refuse_if_purged() -> None:
    if tombstone_path().exists():
        raise Problem("PURGED", "All data was purged, and self-evolve has been stopped since.", REINITIALIZE)


def _is_out_of_reach(error: sqlite3.Error) -> bool:
    return _code(error) in _OUT_OF_REACH


def _code(error: sqlite3.Error) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def _create() -> None:
    """Creates the database whole, so that an empty file can only be damage and is never taken for a fresh install."""

    fresh = make_private(state_folder()) / "state.db.new"
    try:
        with lock("creator"):
            if database_path().exists():
                return
            # A log that has lost its database would be replayed into this one.
            for leftover in [*database_files(), *fresh.parent.glob(f"{fresh.name}*")]:
                leftover.unlink()
            fresh.touch(mode=0o600)
            with closing(sqlite3.connect(fresh, isolation_level=None)) as db:
                _migrate(db)
                if kept := off_copy.load():
                    off_copy.restore(db, kept)
                db.execute("PRAGMA journal_mode = WAL")
            fresh.replace(database_path())
    except OSError as error:
        raise unwritable(error) from error


def _connect() -> Database:
    path = database_path()
    if not path.exists():
        return sqlite3.connect(":memory:", isolation_level=None)
    db = sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True, isolation_level=None, timeout=_BUSY_SECONDS)
    try:
        if _version(db) <= 0:
            raise damaged("it holds no schema")
        _require_readable_schema(db)
    except (sqlite3.Error, Problem) as error:
        db.close()
        if isinstance(error, Problem) or not _is_out_of_reach(error) or _has_log(path):
            raise
        # A read-only sandbox or a full disk cannot make the log's index.
        # With no log, the file alone is the whole state.
        return sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True, isolation_level=None)
    return db


def _require_readable_schema(db: Database) -> None:
    try:
        db.execute("SELECT name, sql FROM sqlite_master").fetchall()
    except UnicodeDecodeError as error:  # SQLite's own message quotes the broken bytes.
        raise damaged("its schema is not text") from error


def _has_log(path: Path) -> bool:
    log = Path(f"{path}-wal")
    return log.exists() and log.stat().st_size > 0


def _up_to_date(db: Database) -> Database:
    """Returns the database, migrated. Read-only state is migrated in a copy, which refuses writes too."""
    if _version(db) > len(MIGRATIONS):
        raise Problem(
            "STATE_TOO_NEW",
            f"The state in {database_path()} was written by a newer self-evolve. "
            "It was left as it is, and automatic work is Off.",
            "Upgrade self-evolve, or set SELF_EVOLVE_HOME to another folder.",
        )
    try:
        if _version(db) < len(MIGRATIONS):
            _migrate(db)
    except sqlite3.Error as error:
        if not _is_out_of_reach(error):
            raise
        copy = copy_in_memory(db)
        _migrate(copy)
        copy.execute("PRAGMA query_only = ON")
        return copy
    return db


def _version(db: Database) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _migrate(db: Database) -> None:
    with transaction(db):
        _apply_steps(db)


def _apply_steps(db: Database) -> None:
    for step in MIGRATIONS[_version(db) :]:
        for statement in step:
            if callable(statement):
                statement(db)
            else:
                db.execute(statement)
    db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
