"""The oldest time that automatic work reads, also when the stored one lies in the future."""

import math
import time

from self_evolve.control import clock
from self_evolve.control.settings import Settings
from self_evolve.store.database import Database

AHEAD = 600
"""The seconds by which a turn's time may be ahead of the clock without showing that the clock is behind."""


def starting_now(settings: Settings) -> float:
    """Returns the time to store as a new boundary. A clock that is behind would let older history in."""
    return clock.current(settings.clock).latest


def in_force(db: Database, settings: Settings) -> float:
    return math.inf if settings.boundary is None else brought_back(db, settings, settings.boundary)


def doubtful_spans(settings: Settings, start: float) -> tuple[tuple[float, float], ...]:
    """Returns the times after `start`, the boundary in force, that are from before set-up if this clock is behind."""
    stored = settings.boundary or math.inf
    until = math.inf if stored < clock.EARLIEST else stored
    return ((time.time() + AHEAD, until),) if start < until else ()


def brought_back(db: Database, settings: Settings, moment: float) -> float:
    """Returns a stored time by today's clock, if the clock has gone back past it.

    Nothing is stored, since it may be today's clock that is wrong. A known turn between the two says that it is.
    """
    now = clock.current(settings.clock)
    if moment <= now.seen.wall or not now.lag:
        return moment
    query = "SELECT 1 FROM cursors WHERE at > ? AND at < ?"
    if db.execute(query, (now.seen.wall + AHEAD, moment)).fetchone():
        return moment
    return max(moment - now.lag, now.noticed - clock.SETTLING)
