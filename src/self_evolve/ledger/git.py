"""Asks git which of a ledger's files it tracks."""

import os
from pathlib import Path

from self_evolve.control.git import run_git
from self_evolve.ledger.places import FOLDER, LEGACY_FOLDER
from self_evolve.skills.reading import existing, text_or_nothing


class CommittedFiles:
    """The files in a root's ledger folders that git tracks. They came with the repository, from anyone."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._names = _tracked(root)

    def __contains__(self, path: Path) -> bool:
        return self._names is None or path.relative_to(self._root).as_posix().lower() in self._names


def _has_index(git: Path) -> bool:
    """Whether the repository has an index. In a linked worktree, `.git` is a file that names the real folder."""
    named = text_or_nothing(git).removeprefix("gitdir:").strip()
    return bool(existing((git.parent / named if named else git) / "index"))


def _tracked(root: Path) -> set[str] | None:
    """Returns the tracked files in the ledger folders, or None if git cannot be asked, when any file may be one."""
    if not any(_has_index(folder / ".git") for folder in (root, *root.parents)):
        return set()
    listed = run_git(
        root, "ls-files", "-z", "--recurse-submodules", "--", f":(icase){FOLDER}", f":(icase){LEGACY_FOLDER}"
    )
    return set(os.fsdecode(listed.stdout).lower().split("\0")) if listed and listed.returncode == 0 else None
