"""Decides whether a learned skill has gone unused for long enough to retire it."""

import time
from collections.abc import Sequence

from self_evolve.control.limits import DAY
from self_evolve.outcome.store import CountedSession

IDLE_DAYS = 30
IDLE_SESSIONS = 20


def idle_days_and_sessions(sessions: Sequence[CountedSession], applied: float) -> tuple[int, int] | None:
    """Returns the days and sessions since a skill last loaded or was missed, or None if they are too few to go by."""
    since = max([applied, *(one.at for one in sessions if one.loaded or one.incidents)])
    idle = {(one.project, one.session): one.at for one in sessions if one.at > since}
    days = int((max([time.time(), *idle.values()]) - since) / DAY)
    return (days, len(idle)) if days >= IDLE_DAYS and len(idle) >= IDLE_SESSIONS else None
