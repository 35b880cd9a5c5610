"""Reading and writing inside a ledger folder, never through a link."""

import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from self_evolve.errors import Problem
from self_evolve.ledger.places import FOLDER, LOG, is_home, is_real
from self_evolve.skills.reading import read_regular

_IGNORE_ALL = b"*\n"


def read(path: Path) -> bytes | None:
    """None where there is no such file."""
    _require_real(path)
    try:
        data = read_regular(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        message = f"{path} cannot be read: {error.strerror}. It was left as it is."
        raise Problem("UNREADABLE", message, "Make it an ordinary, readable file.") from error
    if b"\0" in data:
        raise Problem("UNREADABLE", f"{path} is not UTF-8 text. It was left as it is.", "Save it as UTF-8.")
    return data


def prepare(root: Path) -> None:
    """Makes the folder, and keeps it out of git without editing a file that git tracks."""
    if is_home(root):
        raise Problem("NO_PROJECT_FOLDER", "The home folder has no ledger.", "Run the command in a project's folder.")
    own = (root / LOG).parent
    make_folder(own)
    for ignore in (root / FOLDER / ".gitignore", own / ".gitignore"):
        if not os.path.lexists(ignore):
            write(ignore, _IGNORE_ALL)
        if is_real(ignore) and read(ignore) == _IGNORE_ALL:
            return


def make_folder(folder: Path) -> None:
    _require_real(folder)
    with _writing(folder):
        folder.mkdir(parents=True, exist_ok=True)


@contextmanager
def locked(root: Path) -> Iterator[None]:
    """The lock is on the project's folder, since an agent's sandbox may not reach the state."""
    with _writing(root):
        descriptor = os.open(root, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def append(root: Path, line: str) -> None:
    """In the file's own line endings, and on a line of its own."""
    path = root / LOG
    with locked(root):
        before = read(path) or b""
        ending = b"\r\n" if b"\r\n" in before else b"\n"
        is_open = before.decode("utf-8-sig", "replace")[-1:] not in ("", "\n")
        flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW
        with _writing(path), os.fdopen(os.open(path, flags, 0o600), "ab") as file:
            file.write((ending if is_open else b"") + line.encode(errors="replace") + ending)


def write(path: Path, data: bytes) -> None:
    """A reader sees the old bytes or the new ones."""
    _require_real(path)
    make_folder(path.parent)
    with _writing(path), tempfile.TemporaryDirectory(dir=path.parent, prefix=".new-") as scratch:
        with Path(scratch, "file").open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        Path(scratch, "file").replace(path)


def move(source: Path, target: Path) -> None:
    make_folder(target.parent)
    with _writing(target):
        source.rename(target)


def remove(path: Path) -> None:
    with _writing(path):
        path.unlink(missing_ok=True)


def _require_real(path: Path) -> None:
    if not is_real(path):
        message = f"{path} is, or lies behind, a symbolic link, which a ledger may not use. It was left as it is."
        raise Problem("UNSAFE_PATH", message, "Replace the link with an ordinary file or folder.")


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = f"Could not write {path}: {error.strerror or error}."
        raise Problem("WRITE_FAILED", message, "Check the free space and the permissions.", retryable=True) from error
