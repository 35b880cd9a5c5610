"""Finds the repository of a folder that is gone, such as a removed worktree, from the traces that git keeps."""

import re
from contextlib import suppress
from pathlib import Path

from self_evolve.control import checkouts, projects
from self_evolve.control.checkouts import Checkout
from self_evolve.control.recognition import project_of
from self_evolve.skills.reading import text_or_nothing
from self_evolve.store.database import Database

_COMMON_BRANCHES = {"", "HEAD", "main", "master", "trunk", "develop", "development", "dev", "staging", "production"}
_SHORTEST_COMMIT = 12


def names_one_repository(branch: str) -> bool:
    return branch not in _COMMON_BRANCHES


def repository_of(db: Database, folder: Path, branch: str, commit: str) -> Checkout | None:
    """Returns the one repository that lists the folder as a worktree, or else has had the commit or the branch."""
    places = [*projects.present_roots(db), *map(str, checkouts.neighbours(folder))]
    with suppress(OSError):
        places += map(str, (Path.cwd(), *Path.cwd().parents))
    signs = (
        (_lists_worktree, "worktrees", str(folder)),
        (has_had_commit, "logs", commit),
        (_has_had_branch, "refs", branch if names_one_repository(branch) else ""),
    )
    for has, kept_in, sign in (one for one in signs if one[-1]):
        gits = [Path(one, ".git") for one in dict.fromkeys(places) if checkouts.is_there(f"{one}/.git/{kept_in}")]
        found: dict[object, Checkout] = {}
        for git in gits:
            with suppress(OSError, ValueError):
                if has(git, sign) and (here := checkouts.checkout_at(git.parent)):
                    project = project_of(db, here)
                    found.setdefault(project.id if project else here.remote or here.root, here)
        if len(found) == 1:
            return found.popitem()[1]
    return None


def has_had_commit(git_folder: Path, commit: str) -> bool:
    """Whether a reflog names the commit, as it does for each one that was checked out or made here."""
    if len(commit) < _SHORTEST_COMMIT:
        return False
    logs = [git_folder / "logs/HEAD", *git_folder.glob("logs/refs/heads/**/*")]
    return any(commit in text_or_nothing(log) for log in logs if log.is_file())


def _lists_worktree(git_folder: Path, folder: str) -> bool:
    """Git lists a deleted worktree until it is pruned."""
    listed = (Path(text_or_nothing(note).strip()).parent for note in git_folder.glob("worktrees/*/gitdir"))
    return any(Path(folder).is_relative_to(top) for top in listed)


def _has_had_branch(git_folder: Path, branch: str) -> bool:
    if ".." in branch:
        return False
    if any(Path(f"{git_folder}/refs/{kind}/{branch}").is_file() for kind in ("heads", "remotes/origin")):
        return True
    named = re.compile(rf"(?: refs/heads/| refs/remotes/origin/|moving from |\tmerge ){re.escape(branch)}[\s:]")
    return any(named.search(text_or_nothing(git_folder / name)) for name in ("packed-refs", "logs/HEAD"))
