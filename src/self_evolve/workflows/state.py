"""Opens the state, finishes what a crash left undone, and refuses an agent's shell what only a person may do."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial

from self_evolve.control import settings as settings_store
from self_evolve.control.moves import follow_moves
from self_evolve.errors import Problem
from self_evolve.hosts.registry import agent_shell_variable
from self_evolve.recommend import store as recommendations
from self_evolve.store import activity, off_copy
from self_evolve.store.database import (
    Database,
    copy_in_memory,
    erase_deleted_text,
    opened,
    transaction,
    without_waiting,
)
from self_evolve.store.folder import (
    data_files,
    database_path,
    delete_data_files,
    delete_exports,
    lock,
    provider_path,
    tombstone_path,
)
from self_evolve.text import secrets
from self_evolve.workflows.clock_jumps import follow_clock
from self_evolve.workflows.guard_hooks import refresh_hook_copy
from self_evolve.workflows.left_changes import follow_left_changes


@contextmanager
def open_state(*, create: bool = True) -> Iterator[Database]:
    """Opens the database, after finishing what a crash cut short."""
    finish_purge_all()
    try:
        with opened(create=create) as db:
            with suppress(Problem, sqlite3.OperationalError):
                follow_clock(db, writing=create)
            if recover(db) or create:
                yield db
            else:
                with closing(copy_in_memory(db)) as copy:
                    yield copy if _recover_for_reading(copy) else db
            if create or (db.total_changes and database_path().exists()):
                _refresh_off_copy(db)
            if database_path().exists():
                _attempt(db, refresh_hook_copy)
    except Problem as problem:
        if problem.code == "STATE_CORRUPT":
            from self_evolve.workflows.data.damage import note_damage

            note_damage()
        raise
    except (LookupError, TypeError, ValueError, MemoryError, sqlite3.Error) as error:
        from self_evolve.workflows.data.damage import find_damage

        # Damage can show as any error, far from where the bad value was read.
        if damage := find_damage():
            raise damage from error
        raise


@contextmanager
def trial_state() -> Iterator[Database]:
    """Opens a copy of the state in memory, in which to work out what a command would do. Nothing of it is kept."""
    with open_state(create=False) as db, closing(copy_in_memory(db)) as copy:
        copy.execute("PRAGMA foreign_keys = ON")
        yield copy


def _refresh_off_copy(db: Database) -> None:
    with suppress(OSError, Problem, sqlite3.OperationalError):
        if off_copy.of(db) != off_copy.load():
            with transaction(db):
                off_copy.refresh(db)


def require_person(action: str) -> None:
    """Raises if this is an agent's shell."""
    if variable := agent_shell_variable():
        raise Problem(
            "AGENT_SHELL",
            f"Only you can {action}, and {variable} shows that this is an agent's shell.",
            "Run the command in your own terminal.",
            consequence="Nothing was changed.",
        )


def finish_purge_all() -> None:
    if tombstone_path().exists() and data_files():
        # Under the lock, so that state which is made after `reinitialize` cannot be taken for a leftover.
        with suppress(OSError, Problem), lock("creator", timeout=0):
            if tombstone_path().exists():
                delete_data_files()


def recover(db: Database) -> bool:
    """Follows moved projects, finishes interrupted writes and erasures, and removes stored keys and secrets.

    A step that is still going on elsewhere, or that read-only state rules out, waits for a later command.
    Returns False if one that waits would change what a command shows.
    """
    followed = _attempt(db, follow_moves, follow_left_changes)
    _attempt(db, _settle_writes, _forget_provider_key)
    scrubbed = _attempt(db, _rescrub, _forget_model_key)
    _attempt(db, _finish_owed_erasure)
    return followed and scrubbed


def _recover_for_reading(copy: Database) -> bool:
    """Follows moves and removes secrets in a copy, which then refuses writes. Returns whether it has changed."""
    copy.execute("PRAGMA foreign_keys = ON")
    _attempt(copy, follow_moves, follow_left_changes, partial(_rescrub, with_exports=False), _forget_model_key)
    copy.execute("PRAGMA query_only = ON")
    return copy.total_changes > 0


def _attempt(db: Database, *steps: Callable[[Database], None]) -> bool:
    """Runs every step, and returns whether all succeeded."""
    done = 0
    for step in steps:
        with suppress(OSError, Problem, sqlite3.OperationalError):
            step(db)
            done += 1
    return done == len(steps)


def finish_erasure(db: Database) -> bool:
    """Erases what is left of deleted data, after a transaction that set `erasure_owed`.

    Returns False if a reader kept the log open.
    """
    settings = settings_store.load(db)
    if settings.drafts_owed:
        from self_evolve.ledger.draft_files import delete_marked_drafts

        delete_marked_drafts(db)
    delete_exports()
    if not erase_deleted_text(db):
        return False
    with transaction(db):
        settings_store.change(db, erasure_owed=settings_store.load(db).generation != settings.generation)
    return True


def _finish_owed_erasure(db: Database) -> None:
    if settings_store.load(db).erasure_owed:
        with without_waiting(db):
            finish_erasure(db)


def _settle_writes(db: Database) -> None:
    if settings_store.load(db).unfinished_decision or recommendations.in_states(db, ["applying", "undoing"]):
        from self_evolve.workflows.after_decision import finish_decision

        with lock("writer", timeout=0):
            finish_decision(db)


def _forget_provider_key(db: Database) -> None:
    if provider_path().exists():
        from self_evolve.hosts.models import forget_provider_key

        forget_provider_key()


def _rescrub(db: Database, *, with_exports: bool = True) -> None:
    """Scrubs stored text once for each version of the scrubber, and after the Undo of a change that held a secret."""
    if not _is_rescrub_due(db):
        return
    with transaction(db):
        if not _is_rescrub_due(db):
            return
        if db.execute("SELECT 1 FROM projects UNION ALL SELECT 1 FROM activity").fetchone():
            from self_evolve.workflows.data.rescrub import rescrub

            rescrub(db)
            if with_exports:
                delete_exports()  # They also quote the person's files, which the database need not.
        settings_store.change(db, scrubber_version=secrets.VERSION, model_is_keyless=False)


def _is_rescrub_due(db: Database) -> bool:
    settings = settings_store.load(db)
    if settings.scrubber_version < secrets.VERSION:
        return database_path().exists()  # State that is only in memory has nothing of its own on disk.
    waiting = dict(settings.rescrub_after)
    return bool(waiting) and waiting != {one.id: one.version for one in recommendations.with_ids(db, list(waiting))}


def _forget_model_key(db: Database) -> None:
    """Goes offline if the stored model's command or URL holds a key, as the first release allowed."""
    settings = settings_store.load(db)
    if settings.model_is_keyless or not settings.model:
        return
    from self_evolve.text.scrub import holds_key, without_key

    with transaction(db):
        spec = settings_store.load(db).model or ""
        if holds_key(spec):
            settings_store.change(db, model="offline", agreed_model=None, erasure_owed=True)
            said = f"The model is now offline, because {without_key(spec)} held a key. {settings_store.KEY_ADVICE}"
            activity.record(db, "setting", said)
        settings_store.change(db, model_is_keyless=True)
