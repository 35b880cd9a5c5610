"""Periods whose activity is never read: while automation was Off, or a project was excluded."""

import math
import time

from msgspec import Struct

from self_evolve.store.database import Database


class Blind(Struct, frozen=True):
    periods: tuple[tuple[float, float], ...] = ()

    def hides(self, start: float, end: float) -> bool:
        """Whether any moment from `start` to `end` is in a blind period."""
        return any(began <= end and start < ended for began, ended in self.periods)

    def and_before(self, moment: float) -> "Blind":
        return Blind((*self.periods, (-math.inf, moment)))


def of_project(db: Database, project: str) -> Blind:
    """While a project is excluded, none of it is read, however old."""
    if project in excluded_projects(db):
        return Blind(((-math.inf, math.inf),))
    rows = db.execute("SELECT began, ended FROM blind_periods WHERE project IS NULL OR project = ?", (project,))
    return Blind(tuple((began, math.inf if ended is None else ended) for began, ended in rows))


def excluded_projects(db: Database) -> set[str]:
    return {row[0] for row in db.execute("SELECT project FROM blind_periods WHERE project NOT NULL AND ended IS NULL")}


def begin(db: Database, project: str | None) -> None:
    db.execute("INSERT INTO blind_periods VALUES (?, ?, NULL)", (project, time.time()))


def end(db: Database, project: str | None) -> None:
    db.execute("UPDATE blind_periods SET ended = ? WHERE project IS ? AND ended IS NULL", (time.time(), project))
