"""The checks on every write's path, and the problems of a failed write. The paths given are already real."""

import errno
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from self_evolve.errors import Problem
from self_evolve.store.saving import write_failures


def require_writable_folder(folder: Path) -> None:
    # The superuser could write anyway, but someone made this folder read-only on purpose.
    if not folder.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH):
        raise OSError(errno.EACCES, "its folder is read-only")


def sync_folder(folder: Path) -> None:
    """Makes a new, renamed or removed name survive a power cut."""
    if sys.platform == "win32":  # It cannot open a folder, and its file system logs names.
        return
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        # Some network file systems cannot sync a folder.
        if error.errno not in {errno.EINVAL, errno.ENOTSUP}:
            raise
    finally:
        os.close(descriptor)


@contextmanager
def writing(path: Path, consequence: str = "Nothing was written.") -> Iterator[None]:
    """Reports errors as `write_failures` does, but a name that has come or gone as someone else's change."""
    with write_failures(path, consequence):
        try:
            yield
        except FileExistsError as error:
            raise changed(path, "already exists", consequence) from error
        except (FileNotFoundError, NotADirectoryError) as error:
            raise changed(path, "has lost its folder", consequence) from error


def changed(path: Path, how: str, consequence: str = "Nothing was written.") -> Problem:
    return Problem(
        "TARGET_CHANGED", f"{path} {how}.", "Look at the file, then review the change again.", consequence=consequence
    )
