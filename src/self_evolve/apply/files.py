"""The one way in which a skill or instruction file is written.

A reader sees the old bytes or the new ones, never a mixture, also after a crash. The file's hash is compared once more
just before the rename. No system call does both at once, so an editor that saves within that instant is not noticed.
"""

import errno
import os
import re
import secrets
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from self_evolve.apply.folders import make_folders, make_link, missing_folders, remove_empty_folders, remove_link
from self_evolve.apply.paths import changed, require_writable_folder, sync_folder, writing
from self_evolve.errors import Problem
from self_evolve.skills.reading import (
    MUST_NOT_EXIST,
    belongs_to_another,
    digest,
    read,
    read_regular,
    require_real,
    unsafe,
)

__all__ = [
    "MUST_NOT_EXIST",
    "create",
    "digest",
    "make_folders",
    "make_link",
    "missing_folders",
    "read",
    "remove",
    "remove_empty_folders",
    "remove_link",
    "replace",
    "sweep_temporaries",
]


# As exFAT and the shared folders of virtual machines say it.
_NO_HARD_LINKS = {errno.EPERM, errno.ENOTSUP, errno.ENOSYS, errno.EINVAL}
_TEMPORARY_NAME = re.compile(r"\.self-evolve-[0-9a-f]{16}\.tmp")


def replace(path: Path, expected: str, content: bytes) -> None:
    """Replaces the file if its hash is `expected`. Keeps its mode, owner, group and extended attributes."""
    if expected == MUST_NOT_EXIST:
        create(path, content)
        return
    with writing(path):
        original = _require_unchanged(path, expected)
        with _temporary(path, content, original) as temporary:
            # Writing and syncing took time.
            if _access(_require_unchanged(path, expected)) != _access(original):
                raise changed(path, "had its mode or owner changed just now")
            temporary.replace(path)
    _confirm(path, content)


def create(path: Path, content: bytes) -> None:
    require_real(path)
    with writing(path), _temporary(path, content, None) as temporary:
        require_real(path)
        _put_in_place(temporary, path)
    _confirm(path, content)


def remove(path: Path, expected: str) -> None:
    with writing(path, "Nothing was removed."):
        if belongs_to_another(_require_unchanged(path, expected)):
            raise unsafe(path, "belongs to another user")
        require_writable_folder(path.parent)
        path.unlink()
    with writing(path, "The file was removed, but may return after a power cut."):
        sync_folder(path.parent)


def sweep_temporaries(folder: Path) -> None:
    """Removes what a crash left behind. Call it under the writer's lock, or it may take a write in progress."""
    with suppress(OSError, Problem):
        require_real(folder)
        for path in folder.iterdir():
            if _TEMPORARY_NAME.fullmatch(path.name) and stat.S_ISREG(path.lstat().st_mode):
                path.unlink()


def _put_in_place(temporary: Path, path: Path) -> None:
    """Gives the temporary file its name by a link. A rename would overwrite a file created since we looked."""
    try:
        os.link(temporary, path)
    except OSError as error:
        if error.errno not in _NO_HARD_LINKS:
            raise
        if os.path.lexists(path):
            raise FileExistsError from error
        temporary.rename(path)


def _require_unchanged(path: Path, expected: str) -> os.stat_result:
    data = read(path)
    if data is None:
        raise changed(path, "no longer exists")
    if digest(data) != expected:
        raise changed(path, "has been edited since this change was prepared")
    status = path.lstat()
    if status.st_nlink > 1:
        raise unsafe(path, "has other hard links, which would keep the old text")
    if not status.st_mode & stat.S_IWUSR:
        raise unsafe(path, "is read-only")
    return status


def _access(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_mode, status.st_uid, status.st_gid


@contextmanager
def _temporary(path: Path, content: bytes, original: os.stat_result | None) -> Iterator[Path]:
    """Yields a synced and verified copy of `content` beside `path`, under a name that no host loads."""
    require_writable_folder(path.parent)
    temporary = path.with_name(f".self-evolve-{secrets.token_hex(8)}.tmp")
    mode = 0o600 if original else 0o666
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
            file.flush()
            if original:
                _keep_owner(file.fileno(), path, original)
                shutil.copystat(path, temporary)
                # copystat also copied the old time, and hosts watch that to reload a file.
                os.utime(temporary)
            os.fsync(file.fileno())
        if read_regular(temporary) != content:
            raise OSError("the disk returned other bytes than were written")
        yield temporary
    finally:
        temporary.unlink(missing_ok=True)


def _keep_owner(descriptor: int, path: Path, original: os.stat_result) -> None:
    fresh = os.fstat(descriptor)
    if sys.platform != "win32" and (fresh.st_uid, fresh.st_gid) != (original.st_uid, original.st_gid):
        try:
            os.fchown(descriptor, original.st_uid, original.st_gid)
        except OSError as error:
            raise unsafe(path, "has an owner or group that a new copy could not keep") from error


def _confirm(path: Path, content: bytes) -> None:
    with writing(path, "The new text was put in place, but could not be confirmed."):
        sync_folder(path.parent)
        if read_regular(path) != content:
            raise changed(path, "was changed by something else as it was written", "It was left as it is now.")
