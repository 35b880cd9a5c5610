"""Keeps stored projects true to the disk: follows a moved folder, and notices a path that another project has taken."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from self_evolve.control import checkouts, off_periods, projects, remotes
from self_evolve.control.checkouts import Checkout
from self_evolve.control.projects import FormerFolder, Project
from self_evolve.control.recognition import at_its_root, checkout_for, project_of
from self_evolve.store.database import Database, transaction
from self_evolve.store.moved_paths import move_paths


def follow_moves(db: Database) -> None:
    """Checks each project's root, and the working directory. It writes only if something has changed."""
    for project in projects.every(db).values():
        with suppress(OSError, ValueError):
            if _is_out_of_date(db, project):
                with transaction(db):
                    _bring_up_to_date(db, projects.get(db, project.id))
    here = checkout_for(db, Path.cwd())
    found = project_of(db, here) if here else None
    if here and found and found.missing_since and here.stamp:
        with transaction(db):
            record_sighting(db, projects.get(db, found.id), here)


def record_sighting(db: Database, project: Project, here: Checkout, *folders: str) -> Project:
    """Stores that the checkout and the folders in it are the project's. It becomes the root if that is missing."""
    if not here.stamp:
        projects.put(db, replace(project, root=project.root or str(here.root)), *folders)
        return projects.get(db, project.id)
    _follow_folders_around(db, here)
    for top in {here.top, here.root}:
        _take_path(db, top, project.id, *folders)
    project = projects.get(db, project.id)
    if project.root != str(here.root) and not at_its_root(db, project):
        project = _move(db, project, here)
    if project.root == str(here.root):
        project = as_seen(db, project, here)
    projects.put(db, project, str(here.top), str(here.root), *folders)
    stamps = filter(checkouts.is_unique, (here.stamp, checkouts.folder_stamp(here.root)))
    projects.put_marks(db, project.id, [*stamps, *remotes.identities(here.remote)])
    return project


def as_seen(db: Database, project: Project, here: Checkout) -> Project:
    """Returns the project with what the checkout at its root says now. A repository can gain or change its remote."""
    identities = remotes.identities(here.remote)
    if identities and not projects.with_identity(db, *identities):
        project = replace(project, identity=identities[-1])
    commit = project.first_commit or ("" if identities else checkouts.first_commit(here))
    if commit != project.first_commit:
        project = replace(project, seen_commit=checkouts.commit_named(here, "HEAD"))
    has_remote = project.has_remote or bool(identities)
    return replace(project, has_remote=has_remote, stamp=here.stamp, first_commit=commit, missing_since=0)


def has_left(db: Database, project: Project, path: Path) -> bool:
    """Whether the path lies in a folder that the project no longer has."""
    if path.is_relative_to(project.root):
        return not checkouts.is_there(Path(project.root))
    top = top_around(db, project, path)
    here = checkout_for(db, top) if top else None
    found = project_of(db, here) if here else None
    return top is not None and (found is None or found.id != project.id)


def top_around(db: Database, project: Project, path: Path) -> Path | None:
    """Returns the top of the project's checkout in which the path lies, or once lay."""
    if path.is_relative_to(project.root):
        return Path(project.root)
    former = {Path(one.path) for one in projects.former_folders(db, str(path)) if one.project == project.id}
    owners = ((folder, projects.of_folder(db, str(folder))) for folder in reversed(path.parents))
    return next((folder for folder, owner in owners if folder in former or (owner and owner.id == project.id)), None)


def replaced_root(db: Database, root: str, project: str) -> str:
    """Returns the root for a project whose path another has taken.

    No folder has that name, so whatever reads or writes the project's files finds them missing, and not the other's.
    """
    plain = f"{root} (replaced)"
    return f"{root} (replaced, {project})" if projects.at_root(db, plain) or os.path.lexists(plain) else plain


def _is_out_of_date(db: Database, project: Project) -> bool:
    root = Path(project.root)
    if not root.is_absolute():
        return False
    if here := at_its_root(db, project):
        return bool(here.stamp) and as_seen(db, project, here) != project
    return not project.missing_since or (root.is_dir() and not root.is_symlink())


def _bring_up_to_date(db: Database, project: Project) -> None:
    if here := at_its_root(db, project):
        record_sighting(db, project, here)
        return
    root = Path(project.root)
    projects.put(db, replace(project, missing_since=project.missing_since or time.time()))
    for place in _places_to_look(project):
        here = checkout_for(db, place)
        if here and (found := project_of(db, here)) and found.id == project.id:
            record_sighting(db, found, here)
            break
    if root.is_dir() and not root.is_symlink() and projects.get(db, project.id).root == project.root:
        _take_path(db, root, "")


def _follow_folders_around(db: Database, here: Checkout) -> None:
    """Finds a folder that was ever excluded and has moved with the checkout inside, so that it still covers it."""
    left = {one for one in off_periods.ever_excluded(db) if not at_its_root(db, projects.get(db, one))}
    for parent in reversed(here.top.parents) if left else ():
        around = checkout_for(db, parent)
        if around and around.stamp and around.top == parent and (found := project_of(db, around)) and found.id in left:
            record_sighting(db, found, around)


def _places_to_look(project: Project) -> Iterator[Path]:
    """Yields where a link at the root leads, then the folders nearby that have the project's stamp, else its remote."""
    root = Path(project.root)
    if root.is_dir():
        yield root.resolve()
    if checkouts.is_unique(project.stamp):
        beside = checkouts.neighbours(root)
        # It was renamed, moved down or up by one folder, or the folder around it was renamed.
        around = [*beside, root.parent.parent, *checkouts.neighbours(root.parent)]
        for place in (*beside, *(one / root.name for one in around)):
            if project.stamp in (checkouts.git_stamp(place / ".git"), checkouts.folder_stamp(place)):
                yield place.resolve()
    elif project.has_remote:
        for place in checkouts.neighbours(root):
            if project.identity in remotes.identities(remotes.origin(place / ".git")):
                yield place.resolve()


def _take_path(db: Database, top: Path, newcomer: str, *folders: str) -> None:
    """Ends another project's hold on a path, and on all inside it."""
    rooted = projects.at_root(db, str(top))
    earlier = [rooted, *(projects.of_folder(db, one) for one in (str(top), *folders))]
    if not (other := next((one for one in earlier if one and one.id != newcomer), None)):
        return
    until = checkouts.latest_arrival(top)
    if other == rooted or other == projects.of_folder(db, str(top)):
        projects.give_up_folders(db, top, until)
        projects.put_former(db, FormerFolder(str(top), other.id, until))
    for folder in folders:
        projects.give_up_folders(db, Path(folder), until)
    if rooted and rooted.id != newcomer:
        missing = replace(rooted, missing_since=rooted.missing_since or time.time())
        _set_root(db, missing, replaced_root(db, rooted.root, rooted.id), is_same_checkout=True)


def _move(db: Database, project: Project, here: Checkout) -> Project:
    old = Path(project.root)
    if old.is_absolute() and old.is_dir() and old.resolve() == old and not here.root.is_relative_to(old):
        _take_path(db, old, "")
        project = projects.get(db, project.id)
    return _set_root(db, project, str(here.root), is_same_checkout=project.stamp == here.stamp)


def _set_root(db: Database, project: Project, root: str, *, is_same_checkout: bool) -> Project:
    """Stores a new root, and moves the paths and the missing projects that lay inside the old one."""
    old, moved = Path(project.root), replace(project, root=root)
    if not old.is_absolute():
        projects.put(db, moved)
        return moved
    inside = [one for one in projects.every(db).values() if old in Path(one.root).parents and is_same_checkout]
    covered = off_periods.nested(db)
    for one in [project, *(one for one in inside if not at_its_root(db, one))]:
        projects.put(db, replace(one, root=str(root / Path(one.root).relative_to(old))))
        move_paths(db, one.id, old, Path(root), is_same_checkout=is_same_checkout)
    for outer, inner in covered - off_periods.nested(db):
        off_periods.copy(db, outer, inner)
    return moved
