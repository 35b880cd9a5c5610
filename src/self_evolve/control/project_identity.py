"""Which project a folder belongs to: one repository, however many clones and worktrees; outside git, one folder."""

import os
import re
import time
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from self_evolve.control import checkouts, lost_exclusions, lost_folders, moves, off_periods, projects, remotes
from self_evolve.control.checkouts import Checkout, is_there
from self_evolve.control.projects import FormerFolder, Project
from self_evolve.control.recognition import checkout_for, last_at, project_of
from self_evolve.errors import Problem
from self_evolve.store.database import Database
from self_evolve.store.rows import new_id

_NESTED_WORKTREE = re.compile(r"(?<=.)/(?:\.claude/worktrees|\.worktrees)/.*")


class Recorded(Struct, frozen=True):
    """What a transcript says of the repository that it ran in."""

    remote: str = ""
    branch: str = ""
    commit: str = ""
    same_branch: str = ""
    """The one project in which other sessions were on that branch."""


_NOTHING = Recorded()


def known_project(db: Database, folder: str) -> Project | None:
    here = _standing_at(db, folder)
    if here and here.stamp:
        return project_of(db, here)
    return projects.of_folder(db, folder) or (project_of(db, here) if here else projects.at_root(db, folder))


def root_of(db: Database, folder: str) -> str:
    here = _standing_at(db, folder)
    return str(here.root) if here else folder


def registered(db: Database, folder: str) -> Project | None:
    """Returns the folder's project if the stored answer still holds, so that `register` need not write."""
    stored = projects.of_folder(db, folder)
    here = _standing_at(db, folder) if stored else None
    if stored is None or here is None or not here.stamp:
        return stored
    is_marked = not checkouts.is_unique(here.stamp) or projects.with_mark(db, here.stamp)
    return stored if is_marked and not stored.missing_since and project_of(db, here) == stored else None


def register(db: Database, folder: str, recorded: Recorded = _NOTHING) -> Project:
    """Returns the folder's project, and stores the answer: the folder may be deleted before its transcripts are."""
    if known := registered(db, folder):
        return known
    if here := _standing_at(db, folder):
        return _register_checkout(db, here, folder)
    path = _real(folder)
    project = _of_lost_folder(db, path, recorded) if path else with_remote(db, recorded.remote)
    root = str(path or folder)
    project = project or last_at(db, Path(root)) or projects.with_identity(db, remotes.hashed(root))
    project = project or replace(_new(db, root, recorded.remote), missing_since=time.time() if path else 0)
    project = replace(project, root=project.root or root)
    projects.put(db, project, folder)
    return project


def obstacle(db: Database, folder: str) -> tuple[Path, Problem] | None:
    """Returns what cannot be read of a folder that is not stored, if that leaves its project in doubt."""
    path = _real(folder)
    here = checkouts.checkout_at(path) if path else None
    if here is None or projects.with_mark(db, here.stamp):
        return None
    if not here.stamp:
        return checkouts.obstacle(here.top, here.git_folder or here.top / ".git")
    may_be_a_clone = here.git_folder and not here.remote and projects.every(db)
    return checkouts.obstacle(here.git_folder / "config") if here.git_folder and may_be_a_clone else None


def ran_elsewhere(db: Database, folder: str, named: Project | None, recorded: Recorded) -> bool:
    """Whether a session with another remote than its folder's ran in another repository. `named` has that remote."""
    here = _standing_at(db, folder)
    if here is None or not here.git_folder:
        return named is not None
    differs = remotes.have_other_names(here.remote, recorded.remote) or bool(named and named.stamp)
    return differs and not lost_folders.has_had_commit(here.git_folder, recorded.commit)


def register_replaced(db: Database, folder: str, remote: str) -> Project:
    """Stores the project of a remote whose folder was taken by another repository before it was first seen."""
    if known := with_remote(db, remote):
        return known
    root = root_of(db, folder)
    new = _new(db, root, remote)
    project = replace(new, root=moves.replaced_root(db, root, new.id), missing_since=time.time())
    projects.put(db, project)
    projects.put_former(db, FormerFolder(root, project.id, 0))
    return project


def _real(folder: str) -> Path | None:
    if not Path(folder).is_absolute():
        return None
    path = Path(os.path.realpath(folder))
    return path if is_there(path) else Path(_NESTED_WORKTREE.sub("", path.as_posix()))


def _standing_at(db: Database, folder: str) -> Checkout | None:
    """Returns the checkout that the folder is in. A deleted folder is in the one around it, unless it was a project."""
    path = _real(folder)
    here = checkout_for(db, path) if path else None
    if here and path and not is_there(path) and here.stamp:
        deleted = (one for one in (path, *path.parents) if here.top in one.parents and not is_there(one))
        owners = (projects.at_root(db, str(one)) or projects.of_folder(db, str(one)) for one in deleted)
        if (owner := next(filter(None, owners), None)) and owner != projects.of_folder(db, str(here.top)):
            return None
    return here


def _register_checkout(db: Database, here: Checkout, folder: str) -> Project:
    project = project_of(db, here) or (None if here.stamp else projects.of_folder(db, str(here.root)))
    if project is None:
        # It has no root until the project that had its path has been moved out of the way.
        project = replace(_new(db, str(here.root), here.remote), root="")
        projects.put(db, project)
        for lost in lost_exclusions.that_may_cover(db, here):
            off_periods.copy(db, lost.id, project.id)
    return moves.record_sighting(db, project, here, folder)


def _of_lost_folder(db: Database, path: Path, recorded: Recorded) -> Project | None:
    gone = (str(one) for one in (path, *path.parents) if not is_there(one))
    around = next(filter(None, (projects.at_root(db, one) or projects.of_folder(db, one) for one in gone)), None)
    excluded = off_periods.excluded_projects(db) - projects.unidentified(db)
    if around and (around.id in excluded or not recorded.remote):
        return around
    if named := with_remote(db, recorded.remote):
        return named
    if any(Path(projects.get(db, one).root) in set(path.parents) - {Path.home().resolve()} for one in excluded):
        return None  # As a project of its own, it is covered by the exclusion of the folder around it.
    here = lost_folders.repository_of(db, path, recorded.branch, recorded.commit)
    if here and not remotes.have_other_names(here.remote, recorded.remote):
        return _register_checkout(db, here, str(here.root))
    return projects.get(db, recorded.same_branch) if recorded.same_branch and not recorded.remote else None


def with_remote(db: Database, remote: str) -> Project | None:
    """Returns the project that has the remote, or once had it."""
    identities = remotes.identities(remote)
    earlier = (projects.with_mark(db, identity) for identity in identities)
    return projects.with_identity(db, *identities) or next(filter(None, earlier), None)


def _new(db: Database, root: str, remote: str) -> Project:
    identities = remotes.identities(remote)
    identity = identities[-1] if identities else remotes.hashed(root)
    is_taken = projects.with_identity(db, identity) is not None
    return Project(new_id(), new_id() if is_taken else identity, root, has_remote=bool(identities))
