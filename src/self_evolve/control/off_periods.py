"""Periods whose activity is never read: while automation was Off, or a project was excluded."""

import math
import os
import time
from pathlib import Path

from msgspec import Struct

from self_evolve.control.projects import UNIDENTIFIED
from self_evolve.store.database import Database


class OffPeriods(Struct, frozen=True):
    periods: tuple[tuple[float, float], ...] = ()

    def hides(self, start: float, end: float) -> bool:
        """Whether any moment from `start` to `end` is in an Off period."""
        for began, ended in self.periods:  # noqa: SIM110 - It is asked of every tool call, and `any` is far slower.
            if began <= end and start < ended:
                return True
        return False

    def and_before(self, moment: float) -> "OffPeriods":
        return OffPeriods((*self.periods, (-math.inf, moment)))

    def joined(self, other: "OffPeriods", until: float) -> "OffPeriods":
        """Returns these periods, and the parts of the other's that lie before `until`."""
        earlier = ((began, min(ended, until)) for began, ended in other.periods if began < until)
        return OffPeriods((*self.periods, *earlier))


# Excluding a folder covers the submodules and other projects inside it. The home folder holds them all, so it does not.
# It also covers the folders that were gone before they could be identified, since they may have been the same project.
_COVERED = f"""FROM blind_periods JOIN projects AS outer_one ON outer_one.id = project JOIN projects AS inner_one
    ON inner_one.id = project
    OR (outer_one.root NOT IN ('', :home)
        AND (instr(inner_one.root, outer_one.root || :sep) = 1 OR inner_one.id IN ({UNIDENTIFIED})))"""


def of_project(db: Database, project: str) -> OffPeriods:
    """Returns a project's Off periods. While it is excluded, they cover all time."""
    if project in excluded_projects(db):
        return OffPeriods(((-math.inf, math.inf),))
    query = f"""SELECT began, ended FROM blind_periods WHERE project IS NULL
                UNION SELECT began, ended {_COVERED} WHERE inner_one.id = :id"""
    rows = db.execute(query, {**_places(), "id": project})
    return OffPeriods(tuple((began, math.inf if ended is None else ended) for began, ended in rows))


def excluded_projects(db: Database) -> set[str]:
    return {row[0] for row in db.execute(f"SELECT inner_one.id {_COVERED} WHERE ended IS NULL", _places())}


def has_begun(db: Database, project: str) -> bool:
    """Whether the project itself was excluded, and not a folder around it."""
    return (
        db.execute("SELECT 1 FROM blind_periods WHERE project = ? AND ended IS NULL", (project,)).fetchone() is not None
    )


def excluded_since(db: Database, project: str) -> float:
    """Returns when the project's own exclusion began, or 0 if it has none."""
    query = "SELECT coalesce(max(began), 0) FROM blind_periods WHERE project = ? AND ended IS NULL"
    return float(db.execute(query, (project,)).fetchone()[0])


def _places() -> dict[str, str]:
    return {"home": str(Path.home().resolve()), "sep": os.sep}


def begin(db: Database, project: str | None) -> None:
    db.execute("INSERT INTO blind_periods VALUES (?, ?, NULL)", (project, time.time()))


def end(db: Database, project: str | None) -> None:
    db.execute("UPDATE blind_periods SET ended = ? WHERE project IS ? AND ended IS NULL", (time.time(), project))
