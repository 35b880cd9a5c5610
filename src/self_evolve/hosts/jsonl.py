"""Streams typed records from JSON Lines that may be huge, damaged or still being written."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from typing import IO, Annotated, Generic, Protocol, TypeVar

from msgspec import DecodeError, Meta
from msgspec.json import Decoder

from self_evolve.hosts.history import Skipped

MAX_LINE_BYTES = 64 * 2**20
"""The longest real lines hold screenshots and documents of a few megabytes."""
BUFFER_BYTES = 2**18
LINES_TO_RECOGNISE = 200
LONGEST_KIND = 60

UNDECODABLE = (DecodeError, UnicodeDecodeError, RecursionError)
Timestamp = Annotated[datetime, Meta(tz=True)]

# An escaped backslash or a whole pair is matched only to step over it.
_LONE_SURROGATE = re.compile(rb"(\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})|\\ud[89a-f][0-9a-f]{2}", re.IGNORECASE)


class Kinded(Protocol):
    @property
    def kind(self) -> str: ...


T = TypeVar("T")
Record = TypeVar("Record", bound=Kinded)


def decode(decoder: Decoder[T], text: bytes) -> T | None:
    """The value, or None if the text is damaged or has another shape."""
    try:
        return decoder.decode(text)
    except UNDECODABLE:
        # JavaScript hosts cut long strings in the middle of an emoji, and strict JSON refuses the half that is left.
        mended = _LONE_SURROGATE.sub(rb"\1", text.removeprefix(BOM_UTF8))
    try:
        return decoder.decode(mended) if len(mended) < len(text) else None
    except UNDECODABLE:
        return None


class LineFormat(Generic[Record]):
    """One host's lines. `record` has the fields of every kind in `used`; `header` has only those that name a kind."""

    def __init__(self, record: type[Record], header: type[Kinded], used: frozenset[str], unused: frozenset[str]):
        self._record = Decoder(record)
        self._header = Decoder(header)
        self._used = used
        self._unused = unused

    def records(self, stream: IO[bytes], skipped: Skipped) -> Iterator[Record]:
        for line in _lines(stream, skipped):
            record = decode(self._record, line)
            if record is not None and record.kind in self._used:
                yield record
                continue
            # A kind that we do not use is free to give the same field names other types.
            header = record or decode(self._header, line)
            kind = header.kind if header else ""
            if kind and kind not in self._used:
                if kind not in self._unused:
                    skipped.unknown_records[kind[:LONGEST_KIND]] += 1
            # With no line end, the host may still be writing it.
            elif line.endswith(b"\n") and line.removeprefix(BOM_UTF8).strip():
                skipped.bad_lines += 1

    def recognises(self, stream: IO[bytes]) -> bool:
        headers = (decode(self._header, line) for line in islice(_lines(stream, Skipped()), LINES_TO_RECOGNISE))
        return any(header and (header.kind in self._used or header.kind in self._unused) for header in headers)


def _lines(stream: IO[bytes], skipped: Skipped) -> Iterator[bytes]:
    while line := stream.readline(MAX_LINE_BYTES):
        if len(line) < MAX_LINE_BYTES or line.endswith(b"\n"):
            yield line
            continue
        while line and not line.endswith(b"\n"):
            line = stream.readline(BUFFER_BYTES)
        if line:
            skipped.bad_lines += 1
