"""Periods whose activity is never read: while automation was Off, or a project was excluded."""

import math
import os
import time
from pathlib import Path

from msgspec import Struct

from self_evolve.control.clock import SLACK, Clock, Jump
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
    return OffPeriods(
        tuple((min(began, time.time()), math.inf) if ended is None else (began, ended) for began, ended in rows)
    )


def excluded_projects(db: Database) -> set[str]:
    return {row[0] for row in db.execute(f"SELECT inner_one.id {_COVERED} WHERE ended IS NULL", _places())}


def ever_excluded(db: Database) -> set[str]:
    """Returns the projects that have, or had, an exclusion of their own."""
    return {row[0] for row in db.execute("SELECT project FROM blind_periods WHERE project NOT NULL")}


def nested(db: Database) -> set[tuple[str, str]]:
    """Returns each pair of a project that was ever excluded and a project inside its folder."""
    query = f"SELECT outer_one.id, inner_one.id {_COVERED} WHERE instr(inner_one.root, outer_one.root || :sep) = 1"
    return {(outer, inner) for outer, inner in db.execute(query, _places())}


def around(db: Database, folder: str) -> set[str]:
    """Returns the projects that were ever excluded and whose root, or a folder that they have left, holds this one."""
    query = """SELECT id, root, path FROM projects JOIN folders ON project = id
               WHERE id IN (SELECT project FROM blind_periods) AND root != :home AND path NOT IN ('', :home)
               AND instr(:folder, path || :sep) = 1"""
    rows = db.execute(query, {**_places(), "folder": os.path.realpath(folder) if folder else ""})
    return {project for project, root, path in rows if path == root or not os.path.lexists(path)}


def copy(db: Database, source: str, project: str) -> None:
    """Gives a project another's periods as its own. One that has not ended goes on until `include` is run there."""
    query = """INSERT INTO blind_periods SELECT ?2, began, ended FROM blind_periods WHERE project = ?1
               EXCEPT SELECT project, began, ended FROM blind_periods"""
    db.execute(query, (source, project))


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
    query = "UPDATE blind_periods SET began = min(began, ?1), ended = ?1 WHERE project IS ?2 AND ended IS NULL"
    db.execute(query, (time.time(), project))


def hidden_until(db: Database, project: str | None) -> float:
    """Returns the end of a period that is over and yet covers this moment, as after a wrong clock. Else 0."""
    query = """SELECT max(ended) FROM blind_periods
               WHERE (project IS NULL OR project = ?1) AND began <= ?2 AND ended > ?2"""
    return float(db.execute(query, (project, time.time())).fetchone()[0] or 0)


def end_by(db: Database, now: float) -> None:
    db.execute("UPDATE blind_periods SET ended = ?1 WHERE began <= ?1 AND ended > ?1", (now,))


def follow(db: Database, jump: Jump, now: Clock) -> None:
    """Makes the periods cover the same activity by both clocks, since a transcript may have been dated by either."""
    query = "SELECT rowid, project, began, ended FROM blind_periods WHERE began <= ? AND coalesce(ended, ?) >= ?"
    for row, project, began, ended in db.execute(query, (jump.end + SLACK, math.inf, jump.start)).fetchall():
        db.execute("DELETE FROM blind_periods WHERE rowid = ?", (row,))
        spans = dict.fromkeys(_by_both_clocks(began, ended, jump, now))
        db.executemany("INSERT INTO blind_periods VALUES (?, ?, ?)", [(project, *span) for span in spans])


def _by_both_clocks(began: float, ended: float | None, jump: Jump, now: Clock) -> list[tuple[float, float | None]]:
    """Returns the spans that take the place of one which the old clock was in use for."""
    last, began_then = jump.end if ended is None else ended, began >= jump.noticed - SLACK
    if last > jump.end + SLACK:
        return [(began, ended)]
    if jump.kind == "was-ahead":
        # Time for which the machine was shut down is unknown, so a start moves by the most and an end by the least.
        start = began + now.earliest - jump.end if began_then else began
        end = ended + jump.by if ended is not None and ended >= jump.noticed else ended
        by_old_clock = [(max(began, jump.start), last)] if end != ended or ended is None else []
        return [(start, end), *by_old_clock]
    if ended is not None:
        is_doubted = jump.kind == "was-behind" or (jump.was_brief and (jump.is_exact or jump.kind == "back"))
        return [(began, ended), *([(began + jump.by, ended + jump.by)] if began_then and is_doubted else [])]
    if jump.kind == "forward":
        return [(began, None)]
    if jump.kind == "was-behind" or (began_then and jump.was_brief):
        return [(began, last), (began + jump.by, None)]
    return [(began, last), (min(began, now.start), None)]
