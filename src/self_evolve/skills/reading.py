"""Reading files that other people and programs own, where any name may be a pipe, a device or gigabytes long."""

import errno
import os
import stat
import sys
from pathlib import Path

MAX_BYTES = 4 * 1024 * 1024

_PROSE_SUFFIXES = (".md", ".markdown", ".mdc", ".mdx", ".txt", ".rst")
_NEVER_BLOCK = getattr(os, "O_NONBLOCK", 0)


def read_regular(path: Path) -> bytes:
    """Raises OSError, and never blocks, unless `path` is a regular file of a sane size."""
    if not stat.S_ISREG(path.stat().st_mode):
        raise OSError(errno.EINVAL, "it is not a regular file", str(path))
    with open(path, "rb", opener=lambda name, flags: os.open(name, flags | _NEVER_BLOCK)) as file:
        if os.fstat(file.fileno()).st_size > MAX_BYTES:
            raise OSError(errno.EFBIG, "it is larger than 4 MiB", str(path))
        return file.read()


def belongs_to_another(status: os.stat_result) -> bool:
    """Never for the superuser, nor on Windows, whose owners Python does not see."""
    return sys.platform != "win32" and os.geteuid() not in {0, status.st_uid}


def text_or_nothing(path: Path) -> str:
    """For a host's settings, where a file that cannot be read means the defaults."""
    try:
        return read_regular(path).decode("utf-8-sig")
    except (OSError, ValueError):
        return ""


def existing(*paths: Path, new: Path | None = None) -> list[Path]:
    """`new` counts as if it had been created."""
    # Unlike Path.is_file, this does not raise inside a folder that we may not enter.
    return [path for path in paths if path == new or os.path.isfile(path)]  # noqa: PTH113


def is_prose(path: Path) -> bool:
    """Going by its name. A host also loads code or settings that it is pointed at, but those hold no rules."""
    return path.suffix.lower() in _PROSE_SUFFIXES if "." in path.name else True


def unconditional_rules(folder: Path, pattern: str, condition: str) -> list[Path]:
    """The rule files under `folder` whose frontmatter key `condition` does not tie them to some paths."""
    from self_evolve.skills.document import parse

    return [
        path
        for path in existing(*sorted(folder.rglob(pattern)))
        if parse(text_or_nothing(path).encode()).fields.get(condition) in (None, "**", "**/*", ["**"], ["**/*"])
    ]
