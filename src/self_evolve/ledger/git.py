"""Asks git which files it tracks or ignores."""

import os
import subprocess
from pathlib import Path

from self_evolve.ledger.places import FOLDER, LEGACY_FOLDER
from self_evolve.skills.reading import existing, text_or_nothing

_PATIENCE = 5


class Committed:
    """The files in a root's ledger folders that git tracks. They came with the repository, from anyone."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._names = _tracked(root)

    def __contains__(self, path: Path) -> bool:
        return self._names is None or path.relative_to(self._root).as_posix().lower() in self._names


def is_ignored(path: Path, root: Path) -> bool | None:
    """False for a file that git tracks. None outside a repository, or if git cannot be asked."""
    done = _git(root, "check-ignore", "--quiet", "--", str(path))
    return {0: True, 1: False}.get(done.returncode) if done else None


def _has_index(git: Path) -> bool:
    """In a linked worktree, `.git` is a file that names the real folder."""
    named = text_or_nothing(git).removeprefix("gitdir:").strip()
    return bool(existing((git.parent / named if named else git) / "index"))


def _tracked(root: Path) -> set[str] | None:
    """None where there is an index that git cannot be asked about: then any file may be in it."""
    if not any(_has_index(folder / ".git") for folder in (root, *root.parents)):
        return set()
    listed = _git(root, "ls-files", "-z", "--recurse-submodules", "--", f":(icase){FOLDER}", f":(icase){LEGACY_FOLDER}")
    return set(os.fsdecode(listed.stdout).lower().split("\0")) if listed and listed.returncode == 0 else None


def _git(root: Path, *arguments: str) -> subprocess.CompletedProcess[bytes] | None:
    """None if git is missing or too slow."""
    try:
        return subprocess.run(
            # A repository's own settings may name a monitor program, which git would run.
            ["git", "-c", "core.fsmonitor=false", *arguments],
            cwd=root,
            env={name: value for name, value in os.environ.items() if not name.startswith("GIT_")},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_PATIENCE,
            check=False,
        )
    except (OSError, subprocess.SubprocessError):
        return None
