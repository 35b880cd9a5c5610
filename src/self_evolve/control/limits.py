"""Budgets, quiet hours and the breaker. Use is counted in the audit trail, so it holds across processes."""

from self_evolve.control import settings as settings_store
from self_evolve.store import activity
from self_evolve.store.database import Database

HOUR = 3600
DAY = 24 * HOUR
FAULTS_TO_TRIP = 3


def calls_used(db: Database) -> int:
    return activity.count_automatic(db, "model-call", HOUR)


def drafts_used(db: Database) -> int:
    return activity.count_automatic(db, "drafted", DAY)


def recent_faults(db: Database) -> int:
    return activity.count_automatic(db, "fault", DAY, after=activity.last_by_person(db, "breaker"))


def record_fault(db: Database, what: str) -> None:
    activity.record(db, "fault", what, automatic=True)
    if recent_faults(db) >= FAULTS_TO_TRIP:
        settings_store.change(db, breaker_open=True)
        activity.record(db, "breaker", f"Work stopped after {FAULTS_TO_TRIP} faults in a day.", automatic=True)


def is_quiet(quiet_hours: str, clock: str) -> bool:
    """Whether `clock`, the local time as HH:MM, is in the quiet hours. The range may run over midnight."""
    if not quiet_hours:
        return False
    start, end = quiet_hours.split("-")
    return start <= clock < end if start < end else clock >= start or clock < end
