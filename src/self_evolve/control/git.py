"""Asks git about the files of a project."""

import os
import subprocess
from collections.abc import Collection
from pathlib import Path

_PATIENCE = 5


def is_ignored(path: Path, root: Path) -> bool | None:
    """Whether git ignores the path: never one that it tracks. None outside a repository, or if git cannot be asked."""
    done = run_git(root, "check-ignore", "--quiet", "--", str(path))
    return {0: True, 1: False}.get(done.returncode) if done else None


def ignored_among(names: Collection[str], root: Path) -> set[str]:
    """Returns those of the paths below `root` that git ignores. They need not exist."""
    given = b"".join(os.fsencode(name) + b"\0" for name in names)
    done = run_git(root, "check-ignore", "--no-index", "-z", "--stdin", given=given)
    if done and done.returncode > 1 and len(names) > 1:  # It stops at a path that leads through a link.
        return {name for name in names if ignored_among([name], root)}
    return set(os.fsdecode(done.stdout).split("\0")[:-1]) if done else set()


def listed_files(root: Path) -> list[str] | None:
    """Returns the files that git tracks or could, or None if it cannot be asked."""
    done = run_git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard", patience=60)
    return os.fsdecode(done.stdout).split("\0")[:-1] if done and not done.returncode else None


def run_git(
    root: Path, *arguments: str, given: bytes = b"", patience: float = _PATIENCE
) -> subprocess.CompletedProcess[bytes] | None:
    """Runs git in `root`. Returns None if git is missing or too slow."""
    try:
        return subprocess.run(
            # A repository's own settings may name a monitor program, which git would run.
            ["git", "-c", "core.fsmonitor=false", *arguments],
            cwd=root,
            env={name: value for name, value in os.environ.items() if not name.startswith("GIT_")},
            input=given,
            capture_output=True,
            timeout=patience,
            check=False,
        )
    except (OSError, subprocess.SubprocessError):
        return None
