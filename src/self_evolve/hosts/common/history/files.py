"""Finds transcript files without reading them."""

import os
import stat
from collections.abc import Callable, Iterator
from pathlib import Path

from self_evolve.errors import Problem
from self_evolve.hosts.common.history.protocol import Source, Unreadable

DEEPEST = 6
"""Deeper than any host's layout. It ends a loop of links."""


def file_source(host: str, path: Path) -> Source:
    return _source(host, str(path), path.stat())


def sources_under(
    host: str, root: Path, wanted: Callable[[tuple[str, ...]], bool], depth: int = DEEPEST
) -> Iterator[Source | Unreadable]:
    """Yields the files for whose path below `root`, given as its parts, `wanted` is true."""

    def visit(path: str, parts: tuple[str, ...]) -> Iterator[Source | Unreadable]:
        try:
            if parts and wanted(parts):
                status = os.stat(path)  # noqa: PTH116
                if stat.S_ISREG(status.st_mode):
                    yield _source(host, path, status)
            elif len(parts) < depth:
                for name in sorted(os.listdir(path)):  # noqa: PTH208
                    yield from visit(f"{path}{os.sep}{name}", (*parts, name))
        except (FileNotFoundError, NotADirectoryError):
            # The host is not installed, has just cleaned up, or keeps other files here.
            return
        except OSError as error:
            yield unreadable(host, Path(path), error)

    # Plain strings, because making a `Path` takes longer than asking the system about the file.
    return visit(str(root), ())


def unreadable(host: str, path: Path, error: OSError) -> Unreadable:
    message = f"{path} could not be read ({error.strerror}). The rest of the history is not affected."
    return Unreadable(host, str(path), Problem("HISTORY_UNREADABLE", message, "Check its owner and permissions."))


def _source(host: str, path: str, status: os.stat_result) -> Source:
    return Source(host, path, "", f"{status.st_size}:{status.st_mtime_ns}:{status.st_ino}", status.st_mtime)
