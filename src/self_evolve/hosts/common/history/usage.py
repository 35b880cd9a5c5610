"""The tokens that a transcript records for each model request. It is a second reading, so that `sync` does not pay."""

from collections.abc import Iterator
from typing import IO, Protocol, TypeVar

from msgspec.json import Decoder

from self_evolve.hosts.common.history.jsonl import MAX_LINE_BYTES, decode
from self_evolve.hosts.common.history.protocol import Source

Record = TypeVar("Record")
Spent = tuple[float, int]
"""The time of a request, and its tokens: those written, and those read that were not cached."""


class Usage(Protocol):
    def spent(self, source: Source) -> Iterator[Spent]:
        """Yields each request once. Raises `OSError` or `Problem` if the source cannot be read."""


def records_with(mark: bytes, decoder: Decoder[Record], stream: IO[bytes]) -> Iterator[Record]:
    """Yields the records of the lines that hold those bytes."""
    lines = iter(lambda: stream.readline(MAX_LINE_BYTES), b"")
    return filter(None, (decode(decoder, line) for line in lines if mark in line))
