"""Codex's history: a rollout file for each thread, which may be archived or compressed."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from self_evolve.errors import Problem
from self_evolve.hosts.codex.home import codex_home
from self_evolve.hosts.codex.records import LINES
from self_evolve.hosts.codex.rollout import Rollout
from self_evolve.hosts.events import Event
from self_evolve.hosts.files import file_source, sources_under
from self_evolve.hosts.history import Skipped, Source, Unreadable
from self_evolve.hosts.jsonl import BUFFER_BYTES

HOST = "codex"
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


def sources() -> Iterator[Source | Unreadable]:
    home = codex_home()
    for folder in ("sessions", "archived_sessions"):
        yield from sources_under(HOST, home / folder, lambda parts: parts[-1].endswith((".jsonl", ".jsonl.zst")))


def sources_in(path: Path) -> list[Source]:
    with _open(path) as stream:
        return [file_source(HOST, path)] if LINES.recognises(stream) else []


def read(source: Source, skipped: Skipped) -> Iterator[Event]:
    with _open(Path(source.path)) as stream:
        yield from Rollout(source).events(LINES.records(stream, skipped))


@contextmanager
def _open(path: Path) -> Iterator[IO[bytes]]:
    with io.BufferedReader(io.FileIO(path), BUFFER_BYTES) as stream:
        if not stream.peek().startswith(ZSTD_MAGIC):
            yield stream
            return
        import zstandard

        try:
            with zstandard.ZstdDecompressor().stream_reader(stream, read_across_frames=True) as plain:
                yield io.BufferedReader(plain, BUFFER_BYTES)
        except zstandard.ZstdError as error:
            raise Problem(
                "HISTORY_UNREADABLE",
                f"{path} is damaged and could not be decompressed. The rest of the history is not affected.",
                "Restore the file from a backup, or move it out of Codex's folder.",
            ) from error
