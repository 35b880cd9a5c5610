"""Recognises a checkout as a stored project. It only reads."""

from pathlib import Path

from self_evolve.control import checkouts, off_periods, projects, remotes
from self_evolve.control.birth_time import birth_time
from self_evolve.control.checkouts import Checkout
from self_evolve.control.projects import Project
from self_evolve.store.database import Database


def checkout_for(db: Database, folder: Path) -> Checkout | None:
    """Returns what stands at a real path. A project outside git stays one when a repository is made around it."""
    found = checkouts.checkout_at(folder)
    own = projects.at_root(db, str(folder)) if found and found.top != folder else None
    if own and folder.is_dir() and (not own.stamp or own == projects.with_mark(db, checkouts.folder_stamp(folder))):
        return checkouts.outside_git(folder)
    return found


def project_of(db: Database, here: Checkout) -> Project | None:
    """Returns the checkout's project, by the surest sign: its git folder, its remote, its path, its first commit."""
    if found := projects.with_mark(db, here.stamp) or _by_remote(db, here):
        return found
    last = last_at(db, here.root)
    if last and _may_be(db, last, here):
        return last
    if not here.remote:
        same_start = projects.with_first_commit(db, checkouts.first_commit(here))
        # Projects that were made from one template share a first commit, so it only finds one that is missing.
        if found := next((one for one in same_start if one.missing_since and has_history_of(one, here)), None):
            return found
    found = projects.with_mark(db, checkouts.folder_stamp(here.root))
    return found if found and _may_be(db, found, here) else None


def last_at(db: Database, root: Path) -> Project | None:
    """Returns the project that was last known to have its top at that path."""
    by_hash = projects.with_identity(db, remotes.hashed(str(root)))  # A purge leaves only that.
    return projects.at_root(db, str(root)) or (by_hash if by_hash and not by_hash.root else None)


def at_its_root(db: Database, project: Project) -> Checkout | None:
    """Returns the checkout at the project's root, if it is still the project's."""
    root = Path(project.root)
    here = checkout_for(db, root) if root.is_absolute() else None
    if here is None or (here.stamp and (here.root != root or root.resolve() != root)):
        return None
    found = project_of(db, here)
    return here if not here.stamp or (found and found.id == project.id) else None


def has_history_of(project: Project, here: Checkout) -> bool:
    """Whether the checkout has the project's first commit, and the later one that was seen in it."""
    if project.first_commit != checkouts.first_commit(here):
        return False
    return project.seen_commit in ("", project.first_commit) or bool(checkouts.commit_named(here, project.seen_commit))


def _by_remote(db: Database, here: Checkout) -> Project | None:
    """Returns the project with the checkout's remote. A clone of a local folder is the same project as that folder."""
    local = Path(here.remote, ".git")
    if local.is_absolute() and (cloned := projects.with_mark(db, checkouts.git_stamp(local))):
        return cloned
    if here.remote:
        return projects.with_identity(db, *remotes.identities(here.remote))
    root = str(here.root)
    clone = projects.with_identity(db, remotes.hashed(root))
    if clone and clone.has_remote and not projects.of_folder(db, root) and not projects.former_folders(db, root):
        return clone
    return None


def _may_be(db: Database, project: Project, here: Checkout) -> bool:
    """Whether a checkout that has neither the project's stamp nor its remote can still be that project."""
    if not here.stamp:
        return True
    if not project.stamp:
        return _may_be_unstamped(db, project, here)
    was_git = checkouts.is_of_git(project.stamp)
    if was_git != bool(here.git_folder):  # `git init` was run in it, or its git folder was deleted.
        stamp = checkouts.folder_stamp(here.root)
        return project == projects.with_mark(db, stamp) if stamp else not was_git
    if not was_git:
        return True
    if project.has_remote and here.remote:
        return False
    is_in_new_home = checkouts.is_older_than_home(project.stamp)
    if checkouts.is_commit(project.first_commit):
        if is_in_new_home:
            return project.first_commit == checkouts.first_commit(here)
        # With a remote of its own, it may only have been made from the same template.
        return not (here.remote and checkouts.surely_differ(project.stamp, here.stamp)) and has_history_of(
            project, here
        )
    is_copy = not project.has_remote and (is_in_new_home or checkouts.is_restored(here))
    return is_copy or not checkouts.surely_differ(project.stamp, here.stamp)


def _may_be_unstamped(db: Database, project: Project, here: Checkout) -> bool:
    """Decides for a project that an earlier release stored, or whose folder was gone when it was first met."""
    born = birth_time(here.git_folder or here.root)
    if project.has_remote and here.remote:
        # Its remote may only have been changed, and then its exclusion must go on.
        return born < off_periods.excluded_since(db, project.id)
    return not 0 < project.missing_since < born
