"""Asks git about the files of a project."""

import os
import subprocess
from pathlib import Path

_PATIENCE = 5


def is_ignored(path: Path, root: Path) -> bool | None:
    """Whether git ignores the path: never one that it tracks. None outside a repository, or if git cannot be asked."""
    done = run_git(root, "check-ignore", "--quiet", "--", str(path))
    return {0: True, 1: False}.get(done.returncode) if done else None


def run_git(root: Path, *arguments: str) -> subprocess.CompletedProcess[bytes] | None:
    """Runs git in `root`. Returns None if git is missing or too slow."""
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
