"""Reading files that other people and programs own, where any name may be a pipe, a device or gigabytes long."""

import errno
import hashlib
import os
import stat
import sys
from contextlib import suppress
from pathlib import Path

from self_evolve.errors import Problem

MUST_NOT_EXIST = "must-not-exist"


MAX_BYTES = 4 * 1024 * 1024

_PROSE_SUFFIXES = (".md", ".markdown", ".mdc", ".mdx", ".txt", ".rst")
_NEVER_BLOCK = getattr(os, "O_NONBLOCK", 0)


def read_regular(path: Path) -> bytes:
    """Returns the bytes. Raises OSError, and never blocks, unless `path` is a regular file of a sane size."""
    if not stat.S_ISREG(path.stat().st_mode):
        raise OSError(errno.EINVAL, "it is not a regular file", str(path))
    with open(path, "rb", opener=lambda name, flags: os.open(name, flags | _NEVER_BLOCK)) as file:
        if os.fstat(file.fileno()).st_size > MAX_BYTES:
            raise OSError(errno.EFBIG, "it is larger than 4 MiB", str(path))
        return file.read()


def why_misnamed(path: str) -> Problem | None:
    """Returns why the text cannot be used as a path here, and stored."""
    try:
        path.encode()
        if b"\0" not in os.fsencode(path):
            return None
    except UnicodeEncodeError:
        message = f"The path {path[:200]!a} is not valid text in this locale."
        return Problem("NOT_TEXT", message, "Set PYTHONUTF8=1. If that does not help, rename the folder.")
    return Problem("NOT_TEXT", f"The path {path[:200]!a} holds a null character.", "Correct it, or ignore this.")


def why_unreadable(*folders: Path) -> Problem | None:
    """Returns why one of the folders cannot be listed and entered. One that is not there has nothing to read."""
    for folder in folders:
        if problem := why_misnamed(str(folder)):
            return problem
        try:
            os.scandir(f"{folder}{os.sep}.").close()
        except OSError as error:
            if error.errno not in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.ENAMETOOLONG):
                message = f"{folder} cannot be read: {error.strerror}."
                return Problem("UNREADABLE", message, "Make it readable, then run the command again.", retryable=True)
    return None


def belongs_to_another(status: os.stat_result) -> bool:
    """Returns whether another user owns the file. It is False for the superuser, and on Windows."""
    return sys.platform != "win32" and os.geteuid() not in {0, status.st_uid}


def text_or_nothing(path: Path) -> str:
    """Returns the text, or "" if it cannot be read, which for a host's settings means the defaults."""
    try:
        return read_regular(path).decode("utf-8-sig")
    except (OSError, ValueError):
        return ""


def existing(*paths: Path, new: Path | None = None) -> list[Path]:
    """Returns the paths that are files. `new` counts as if it had been created."""
    # Unlike Path.is_file, this does not raise inside a folder that we may not enter.
    return [path for path in paths if path == new or os.path.isfile(path)]  # noqa: PTH113


def is_there(path: Path) -> bool:
    """Returns whether the path exists. Unlike Path.exists, this does not raise for what we may not enter."""
    return os.path.exists(path)  # noqa: PTH110


def matching(folder: Path, pattern: str) -> list[Path]:
    """Returns the sorted paths that match. Unlike Path.glob, this does not raise for what we may not enter."""
    found: list[Path] = []
    with suppress(OSError):
        found.extend(folder.glob(pattern))
    return sorted(found)


def is_prose(path: Path) -> bool:
    """Returns whether the name is that of a document. A host also loads code and settings, which hold no rules."""
    return path.suffix.lower() in _PROSE_SUFFIXES if "." in path.name else True


def unconditional_rules(folder: Path, pattern: str, condition: str) -> list[Path]:
    """Returns the rule files under `folder` whose frontmatter key `condition` does not tie them to some paths."""
    from self_evolve.skills.document import parse

    return [
        path
        for path in existing(*matching(folder, f"**/{pattern}"))
        if parse(text_or_nothing(path).encode()).fields.get(condition) in (None, "**", "**/*", ["**"], ["**/*"])
    ]


def require_real(path: Path) -> None:
    """Raises if the path passes through a link, which could send a write somewhere that the person never saw."""
    if not path.is_absolute() or Path(os.path.realpath(path)) != path or os.path.islink(path):  # noqa: PTH114
        raise unsafe(path, "is not a real path: it is relative or passes through a symbolic link")


def unsafe(path: Path, why: str, remedy: str = "Make it an ordinary, writable file of your own") -> Problem:
    return Problem(
        "UNSAFE_PATH",
        f"{path} {why}.",
        f"{remedy} and review the change again, or make the change by hand.",
        consequence="Nothing was written.",
    )


def digest(data: bytes | None) -> str:
    return MUST_NOT_EXIST if data is None else hashlib.sha256(data).hexdigest()


def read(path: Path) -> bytes | None:
    """Returns the bytes at a real path, or None where there is no such file."""
    require_real(path)
    try:
        return read_regular(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        if error.errno == errno.EFBIG:
            raise unsafe(path, f"cannot be read: {error.strerror}", "Shorten the file") from error
        raise unsafe(path, f"cannot be read: {error.strerror}") from error
