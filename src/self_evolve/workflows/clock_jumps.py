"""Corrects the times that were stored under a wrong clock."""

import math

from self_evolve.control import clock, off_periods
from self_evolve.control import settings as settings_store
from self_evolve.control.clock import SLACK, Clock, Jump, Reading
from self_evolve.history.store import sources
from self_evolve.store import activity
from self_evolve.store.database import Database, transaction, without_waiting

_NOTED_EVERY = 60
_AGES = (
    ("activity", "at"),
    ("backtests", "recorded"),
    ("former_folders", "until"),
    ("ledgers", "looked"),
    ("observations", "recorded"),
    ("projects", "missing_since"),
    ("receipts", "recorded"),
    ("recommendations", "applied"),
    ("recommendations", "created"),
    ("recommendations", "updated"),
    ("replays", "recorded"),
    ("trials", "recorded"),
    ("unfinished_calls", "recorded"),
    ("watched_sessions", "recorded"),
)
"""The columns that say when a row was stored."""


def follow_clock(db: Database, *, writing: bool) -> None:
    """Notes the clock, and acts on a jump. A command that only reads stores nothing unless there was one."""
    stored = settings_store.load(db).clock
    now, jump = stored.at(clock.read()) if stored else (None, None)
    if writing and (jump or not stored):
        _note_clock(db)
    elif stored and now and (jump or (writing and now.seen.wall - stored.seen.wall >= _NOTED_EVERY)):
        with without_waiting(db):
            _note_clock(db)


def bring_back_to_now(db: Database, now: float) -> None:
    """Ends all that keeps today's activity from being read. Only a person can say that the clock is right."""
    off_periods.end_by(db, now)
    _move_limits(db, now, math.inf, -math.inf, now)
    sources.mark_all_unread(db)


def _note_clock(db: Database) -> None:
    with transaction(db):
        before = settings_store.load(db).clock or _from_activity(db)
        now, jump = before.at(clock.read())
        settings_store.change(db, clock=now)
        if jump:
            _correct(db, jump, now)
        elif now.lag and now.is_settled and not before.is_settled:
            _move_ages(db, now.seen.wall + SLACK, math.inf, -now.lag, now.seen.wall - clock.SETTLING)


def _from_activity(db: Database) -> Clock:
    """Returns the clock of a state that has noted none yet."""
    last = activity.latest(db, 1)
    return Clock.first(Reading(last[0].at) if last else clock.read())


def _correct(db: Database, jump: Jump, now: Clock) -> None:
    off_periods.follow(db, jump, now)
    if jump.kind in ("was-ahead", "was-behind"):
        _move_ages(db, jump.noticed - SLACK, jump.end, jump.by, 0)
        _move_limits(db, jump.noticed - SLACK, jump.end, jump.by, 0)
        sources.mark_all_unread(db)  # The wrong clock may have hidden some of their turns.


def _move_ages(db: Database, first: float, last: float, by: float, floor: float) -> None:
    """Moves the times from `first` to `last` by that many seconds, but not below `floor`. A snooze keeps its length."""
    values = {"first": first, "last": last, "by": by, "floor": floor}
    db.execute(
        """UPDATE recommendations SET snoozed_until = snoozed_until + :by
           WHERE snoozed_until > updated AND updated BETWEEN :first AND :last""",
        values,
    )
    for table, column in _AGES:
        db.execute(_moving(table, column), values)
    db.execute(f"{_moving('settings', 'value', 'CAST(value AS REAL)')} AND name = 'announced_until'", values)


def _move_limits(db: Database, first: float, last: float, by: float, floor: float) -> None:
    """Does the same to the times before which automatic work reads or counts nothing."""
    db.execute(_moving("projects", "purged_at"), {"first": first, "last": last, "by": by, "floor": floor})
    settings = settings_store.load(db)
    for name, moment in {"boundary": settings.boundary, "evidence_from": settings.evidence_from}.items():
        if moment and first <= moment <= last:
            settings_store.change(db, **{name: max(moment + by, floor)})


def _moving(table: str, column: str, value: str = "") -> str:
    value = value or column
    return f"""UPDATE {table} SET {column} = max({value} + :by, :floor)
               WHERE {value} > 0 AND {value} BETWEEN :first AND :last"""
