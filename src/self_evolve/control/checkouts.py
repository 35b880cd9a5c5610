"""What stands at a path now, read from the disk: a repository's working folder, or a folder outside git."""

import os
import time
from contextlib import suppress
from functools import cache
from itertools import pairwise
from pathlib import Path

from msgspec import Struct

from self_evolve.control import remotes
from self_evolve.control.birth_time import birth_time
from self_evolve.errors import Problem
from self_evolve.skills.reading import read_regular, why_unreadable

_GIT, _FOLDER = "git ", "folder "
_UNKNOWN = "unknown for "
_MOST_NEIGHBOURS = 2000


class Checkout(Struct, frozen=True):
    top: Path
    """The top of this worktree."""
    root: Path
    """The main worktree."""
    git_folder: Path | None = None
    """The one that all worktrees share."""
    stamp: str = ""
    """Names the git folder, else the folder, wherever it is moved on its disk. "" if it cannot be read."""
    remote: str = ""


def checkout_at(folder: Path) -> Checkout | None:
    """Returns the repository around a real path, else the folder itself. None if there is neither."""
    try:
        for top in (folder, *folder.parents):
            # A home folder kept in git does not make one project of everything in it.
            if top != folder and top == _real_home(Path.home()):
                break
            if (top / ".git").exists():
                return _repository(top)
        return outside_git(folder) if folder.is_dir() else None
    except (OSError, ValueError):
        return Checkout(folder, folder)  # A repository that cannot be read is still a folder.


def is_there(path: Path | str) -> bool:
    """Like `Path.exists`, but a path that cannot be asked about is not there, and raises nothing."""
    return os.path.exists(path)  # noqa: PTH110


def obstacle(*paths: Path) -> tuple[Path, Problem] | None:
    """Returns the file or folder whose permissions keep one of the paths from being read, and the problem."""
    for path in paths:
        nearest = next(filter(is_there, (path, *path.parents)), path)
        if problem := why_unreadable(nearest):
            return nearest, problem
        try:
            read_regular(nearest)
        except PermissionError as error:
            if not nearest.is_dir():
                return nearest, Problem.of(error)
        except (OSError, ValueError):
            continue
    return None


def outside_git(folder: Path) -> Checkout:
    return Checkout(folder, folder, None, folder_stamp(folder) or _FOLDER)


def is_of_git(stamp: str) -> bool:
    return stamp.startswith(_GIT)


def folder_stamp(folder: Path) -> str:
    """Returns the folder's inode and birth time, or "" without the latter: a deleted folder's inode is used again."""
    with suppress(OSError, ValueError):
        if born := birth_time(folder):
            return f"{_FOLDER}{folder.stat().st_ino} {born!r}"
    return ""


def git_stamp(git_folder: Path) -> str:
    """Returns the git folder's inode and birth time. Git writes `description` once, so its time can stand in."""
    try:
        inode, born = git_folder.stat().st_ino, birth_time(git_folder)
    except (OSError, ValueError):
        return ""
    if born:
        return f"{_GIT}{inode} born {born!r}"
    with suppress(OSError):
        return f"{_GIT}{inode} made {(git_folder / 'description').stat().st_mtime!r}"
    return _GIT


def surely_differ(one: str, other: str) -> bool:
    """Whether two stamps are of two git folders. A sandbox can hide birth times, so their times may not compare."""
    if not (is_unique(one) and is_unique(other)):
        return False
    (_, inode, kind, _), (_, other_inode, other_kind, _) = one.split(), other.split()
    return one != other if kind == other_kind else inode != other_inode


def is_unique(stamp: str) -> bool:
    return stamp not in ("", _GIT, _FOLDER)


def is_restored(checkout: Checkout) -> bool:
    """Whether its git folder is a copy with the original's times, as from a backup: changed before it was created."""
    git = checkout.git_folder
    with suppress(OSError):
        return git is not None and any(one.stat().st_mtime < birth_time(one) - 0.001 for one in (git, git / "HEAD"))
    return False


def is_older_than_home(stamp: str) -> bool:
    """Whether the stamp's git folder was made before the home folder, which has then been restored or copied."""
    with suppress(OSError):
        return is_unique(stamp) and float(stamp.split()[-1]) < birth_time(_real_home(Path.home()))
    return False


def neighbours(folder: Path) -> list[Path]:
    """Returns the folders beside one, which need not exist."""
    try:
        with os.scandir(folder.parent) as entries:
            first = zip(entries, range(_MOST_NEIGHBOURS), strict=False)
            return sorted(Path(entry.path) for entry, _ in first if entry.is_dir(follow_symlinks=False))
    except (OSError, ValueError):
        return []


def first_commit(checkout: Checkout) -> str:
    """Returns the root commit, which survives a copy to another disk. "" before the first commit."""
    git = checkout.git_folder
    with suppress(OSError):
        if git and ((git / "packed-refs").exists() or (git / "reftable").exists() or any(git.glob("refs/heads/*"))):
            return _first_commit(checkout.top, checkout.stamp)
    return ""


def is_commit(first: str) -> bool:
    """Whether git gave an answer to `first_commit`."""
    return bool(first) and not first.startswith(_UNKNOWN)


def commit_named(checkout: Checkout, name: str) -> str:
    """Returns the commit that the name stands for, or "" if the repository has none."""
    from self_evolve.control.git import run_git

    done = run_git(checkout.top, "rev-parse", "--quiet", "--verify", f"{name}^{{commit}}")
    return done.stdout.decode(errors="replace").strip() if done else ""


def latest_arrival(top: Path) -> float:
    """Returns the latest moment at which the folder can have come to its path.

    Creating or renaming a folder sets the change time of both it and its parent. A folder around it may be the one
    that was renamed, so those are asked too, up to the home folder.
    """
    home = _real_home(Path.home())
    chain = [top, top.parent, *(one for one in top.parent.parents if one.is_relative_to(home))]
    with suppress(OSError):
        if os.name != "nt":  # It has no change time.
            return max(map(min, pairwise(one.stat().st_ctime for one in chain)))
    return time.time()


def _repository(top: Path) -> Checkout:
    root, shared = top, top / ".git"
    if shared.is_file():
        own = top / os.fsdecode(read_regular(shared)).removeprefix("gitdir:").strip()
        shared = (own.parent.parent if own.parent.name == "worktrees" else own).resolve()
        root = shared.parent if shared.name == ".git" else top
    return Checkout(top, root, shared, git_stamp(shared), remotes.origin(shared))


@cache
def _first_commit(top: Path, stamp: str) -> str:
    from self_evolve.control.git import run_git

    done = run_git(top, "rev-list", "--max-parents=0", "--first-parent", "HEAD", "--")
    # With no answer, a value that equals no other repository's keeps git from being asked by every command.
    return (done.stdout.decode(errors="replace").strip() if done else "") or _UNKNOWN + stamp


@cache
def _real_home(home: Path) -> Path:
    return home.resolve()
