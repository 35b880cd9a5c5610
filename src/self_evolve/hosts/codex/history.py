"""Codex's history: a rollout file for each thread, which may be archived or compressed.

The reader is imported late, because a sync with nothing new only lists the sessions.
"""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from self_evolve.errors import Problem
from self_evolve.hosts.codex.home import codex_home
from self_evolve.hosts.common.history.events import Event
from self_evolve.hosts.common.history.files import file_source, sources_under
from self_evolve.hosts.common.history.jsonl import BUFFER_BYTES, MAX_FILE_BYTES, MAX_LINE_BYTES, open_lines, too_large
from self_evolve.hosts.common.history.protocol import Skipped, Source, Unreadable

HOST = "codex"
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
MAX_EXPANSION = 1000
"""Real rollouts expand to about ten times their size."""


def sources() -> Iterator[Source | Unreadable]:
    home = codex_home()
    for folder in ("sessions", "archived_sessions"):
        yield from sources_under(HOST, home / folder, lambda parts: parts[-1].endswith((".jsonl", ".jsonl.zst")))


def sources_in(path: Path) -> list[Source]:
    from self_evolve.hosts.codex.records import LINES

    with open_rollout(path) as stream:
        return [file_source(HOST, path)] if LINES.recognises(stream) else []


def read(source: Source, skipped: Skipped) -> Iterator[Event]:
    from self_evolve.hosts.codex.records import LINES
    from self_evolve.hosts.codex.rollout import Rollout

    with open_rollout(Path(source.path)) as stream:
        yield from Rollout(source).events(LINES.records(stream, skipped))


class _LimitedDecompression(io.RawIOBase):
    """Decompressed bytes, until there are more of them than a real rollout of that size could hold."""

    def __init__(self, plain: Any, path: Path) -> None:
        self._plain = plain
        self._path = path
        self._most = min(MAX_FILE_BYTES, max(MAX_LINE_BYTES, MAX_EXPANSION * path.stat().st_size))

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._plain.tell() > self._most:
            raise too_large(f"{self._path} expands to over {self._most // 2**20:,} MiB, and was left there.")
        return int(self._plain.readinto(buffer))


@contextmanager
def open_rollout(path: Path) -> Iterator[IO[bytes]]:
    with open_lines(path) as stream:
        if not stream.peek(len(ZSTD_MAGIC)).startswith(ZSTD_MAGIC):
            yield stream
            return
        import zstandard

        try:
            with zstandard.ZstdDecompressor().stream_reader(stream, read_across_frames=True) as plain:
                yield io.BufferedReader(_LimitedDecompression(plain, path), BUFFER_BYTES)
        except zstandard.ZstdError as error:
            raise Problem(
                "HISTORY_UNREADABLE",
                f"{path} is damaged and could not be decompressed. The rest of the history is not affected.",
                "Restore the file from a backup, or move it out of Codex's folder.",
            ) from error
