"""Exclusions whose folder is missing, and the new checkouts that may be that folder although no sign proves it."""

import time
from pathlib import Path

from self_evolve.control import checkouts, off_periods, projects
from self_evolve.control.birth_time import birth_time
from self_evolve.control.checkouts import Checkout
from self_evolve.control.projects import Project
from self_evolve.control.recognition import checkout_for, has_history_of
from self_evolve.store.database import Database

_SECONDS_NOTED = 30 * 86400


def that_may_cover(db: Database, here: Checkout) -> list[Project]:
    """Returns the missing, excluded projects that a checkout of no known project may be."""
    return [one for one in _missing(db) if _may_be(db, one, here)]


def may_cover(db: Database, folder: Path) -> bool:
    """Whether a folder of no known project will be excluded when it is stored."""
    here = checkout_for(db, folder)
    return bool(here and that_may_cover(db, here))


def notes(db: Database) -> list[str]:
    """Returns a warning for each excluded folder that has lately gone missing, and that no sign would find again."""
    return [
        f"The excluded folder {one.root} is missing, and has no remote or commit on record to be known by. "
        "If it was moved or copied, run `self-evolve exclude` there. Folders that may be it are excluded too; "
        "`self-evolve include` in one lifts that."
        for one in _missing(db)
        if not checkouts.is_commit(one.first_commit) and time.time() - one.missing_since < _SECONDS_NOTED
    ]


def _missing(db: Database) -> list[Project]:
    """Leaves out those with a remote, which is sign enough."""
    excluded = (
        projects.get(db, one) for one in sorted(off_periods.ever_excluded(db)) if off_periods.has_begun(db, one)
    )
    return [one for one in excluded if one.missing_since and not one.has_remote]


def _may_be(db: Database, project: Project, here: Checkout) -> bool:
    if checkouts.is_commit(project.first_commit):
        # It may have been pushed and cloned again, or restored from a backup that lacks the later commits.
        return has_history_of(project, here) if here.remote else project.first_commit == checkouts.first_commit(here)
    if here.remote or not here.stamp:
        return False
    if not project.stamp:
        # An earlier release stored only its path. A folder that was there by then, and has moved since, may be it.
        born = birth_time(here.git_folder or here.root)
        return born < off_periods.excluded_since(db, project.id) <= checkouts.latest_arrival(here.root)
    had_path = any(one.project == project.id for one in projects.former_folders(db, str(here.root)))
    return (had_path or project.root == str(here.root)) and not checkouts.is_commit(checkouts.first_commit(here))
