"""Reading and writing inside a ledger folder, never through a link."""

import codecs
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from self_evolve.errors import Problem
from self_evolve.ledger.places import FOLDER, LOG, is_home, is_link_free
from self_evolve.skills.reading import MAX_BYTES, read_regular
from self_evolve.store.saving import replace_file, write_failures

_IGNORE_ALL = b"*\n"
_LOCK_WAIT_SECONDS = 60
_NO_LINK = getattr(os, "O_NOFOLLOW", 0)


def read(path: Path) -> bytes | None:
    """Returns the file's bytes, or None if there is no such file."""
    _require_no_link(path)
    try:
        data = read_regular(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        message = f"{path} cannot be read: {error.strerror}. It was left as it is."
        raise Problem("UNREADABLE", message, "Make it an ordinary, readable file of at most 4 MiB.") from error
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
        if is_link_free(ignore) and read(ignore) == _IGNORE_ALL:
            return


def make_folder(folder: Path) -> None:
    _require_no_link(folder)
    with write_failures(folder):
        folder.mkdir(parents=True, exist_ok=True)


@contextmanager
def locked(root: Path) -> Iterator[None]:
    """Holds the ledger's lock. It is in the ledger folder, since an agent's sandbox may not reach the state."""
    from filelock import FileLock

    path = (root / LOG).with_name(".lock")
    _require_no_link(path)
    with write_failures(root / LOG), FileLock(path, timeout=_LOCK_WAIT_SECONDS):
        yield


def append(root: Path, line: str, *, once: bool = False) -> None:
    """Adds a line to the ledger, in the file's own line endings, and whole or not at all.

    With `once`, it is not added if it is there, as when another process has just added it.
    """
    path = root / LOG
    with locked(root):
        before = read(path) or b""
        ending = b"\r\n" if b"\r\n" in before else b"\n"
        if once and line.encode(errors="replace") + ending in before:
            return
        is_open = before != codecs.BOM_UTF8 and before[-1:] not in (b"", b"\n")
        rest = (ending if is_open else b"") + line.encode(errors="replace") + ending
        if len(before) + len(rest) > MAX_BYTES:
            raise Problem(
                "UNREADABLE", f"{path} has reached 4 MiB.", "Delete its oldest lines.", consequence="Nothing was added."
            )
        with open(path, "ab", buffering=0, opener=lambda name, flags: os.open(name, flags | _NO_LINK, 0o600)) as file:
            size = file.tell()
            try:
                while rest:
                    rest = rest[file.write(rest) :]
            except OSError:  # Half a rule would count as a whole one.
                file.truncate(size)
                raise


def write(path: Path, data: bytes) -> None:
    _require_no_link(path)
    make_folder(path.parent)
    replace_file(path, data, mode=None)


def move(source: Path, target: Path) -> None:
    make_folder(target.parent)
    with write_failures(target):
        source.rename(target)


def remove(path: Path) -> None:
    with write_failures(path):
        path.unlink(missing_ok=True)


def _require_no_link(path: Path) -> None:
    if not is_link_free(path):
        message = f"{path} is, or lies behind, a symbolic link, which a ledger may not use. It was left as it is."
        raise Problem("UNSAFE_PATH", message, "Replace the link with an ordinary file or folder.")
