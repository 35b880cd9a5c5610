"""Finds transcript files without reading them."""

import os
import stat
from collections.abc import Callable, Iterator
from pathlib import Path

from self_evolve.errors import Problem
from self_evolve.hosts.history import Source, Unreadable

DEEPEST = 6
"""Deeper than any host's layout. It ends a loop of links."""


def file_source(host: str, path: Path) -> Source:
    return _source(host, path, path.stat())


def sources_under(
    host: str, root: Path, wanted: Callable[[tuple[str, ...]], bool], depth: int = DEEPEST
) -> Iterator[Source | Unreadable]:
    """The files for whose path below `root`, given as its parts, `wanted` is true."""

    def visit(parts: tuple[str, ...]) -> Iterator[Source | Unreadable]:
        path = root.joinpath(*parts)
        try:
            if parts and wanted(parts):
                status = path.stat()
                if stat.S_ISREG(status.st_mode):
                    yield _source(host, path, status)
            elif len(parts) < depth:
                for name in sorted(child.name for child in path.iterdir()):
                    yield from visit((*parts, name))
        except (FileNotFoundError, NotADirectoryError):
            # The host is not installed, has just cleaned up, or keeps other files here.
            return
        except OSError as error:
            yield unreadable(host, path, error)

    return visit(())


def unreadable(host: str, path: Path, error: OSError) -> Unreadable:
    message = f"{path} could not be read ({error.strerror}). The rest of the history is not affected."
    return Unreadable(host, str(path), Problem("HISTORY_UNREADABLE", message, "Check its owner and permissions."))


def _source(host: str, path: Path, status: os.stat_result) -> Source:
    return Source(host, str(path), "", f"{status.st_size}:{status.st_mtime_ns}:{status.st_ino}", status.st_mtime)
