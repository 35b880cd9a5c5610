"""Streams typed records from JSON Lines that may be huge, damaged or still being written."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from datetime import datetime
from io import BufferedReader, FileIO
from itertools import islice
from pathlib import Path
from typing import IO, Annotated, Generic, Protocol, TypeVar

from msgspec import DecodeError, Meta, Raw
from msgspec.json import Decoder

from self_evolve.errors import Problem
from self_evolve.hosts.common.history.protocol import Skipped

MAX_FILE_BYTES = 16 * 2**30
"""The largest real transcripts hold a few gigabytes."""
MAX_LINE_BYTES = 64 * 2**20
"""The longest real lines hold screenshots and documents of a few megabytes."""
MAX_VALUES = 1_000_000
"""A long real line holds a few long strings. Millions of tiny values would take thirty times their size in memory."""
MAX_USELESS_RUN = 100_000
"""So many blank or bad lines in a row are no transcript."""
LONG_LINE_BYTES = 4 * 2**20
BUFFER_BYTES = 2**17
LINES_TO_RECOGNISE = 200

UNDECODABLE = (DecodeError, UnicodeDecodeError, RecursionError)
Timestamp = Annotated[datetime, Meta(tz=True)]

_STRING = Decoder(str)
_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")
# An escaped backslash or a whole pair is matched only to step over it.
_LONE_SURROGATE = re.compile(rb"(\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})|\\ud[89a-f][0-9a-f]{2}", re.IGNORECASE)
_UP_TO_NEXT_VALUE = re.compile(rb'(?:"(?:[^"\\]++|\\.)*+"?|[^",\[{]++)*+.?', re.DOTALL)


class Kinded(Protocol):
    @property
    def kind(self) -> str: ...


T = TypeVar("T")
Record = TypeVar("Record", bound=Kinded)


def decode(decoder: Decoder[T], text: bytes, max_values: int = MAX_VALUES) -> T | None:
    """Returns the value, or None if the text is damaged, has another shape or holds too many values."""
    if len(text) > LONG_LINE_BYTES and _holds_more_values(text, max_values):
        return None
    try:
        return decoder.decode(text)
    except UNDECODABLE:
        mended = text.removeprefix(BOM_UTF8)
    # JavaScript hosts cut long strings in the middle of an emoji, and strict JSON refuses the half that is left.
    if _SURROGATE.search(mended):
        mended = _LONE_SURROGATE.sub(rb"\1", mended)
    try:
        return decoder.decode(mended) if len(mended) < len(text) else None
    except UNDECODABLE:
        return None


def string_in(value: Raw) -> str:
    """Returns the string in a field that was left undecoded, or "" if it holds none."""
    return decode(_STRING, bytes(value)) or ""


def open_lines(path: Path) -> BufferedReader:
    require_size(path, MAX_FILE_BYTES)
    return BufferedReader(FileIO(path), BUFFER_BYTES)


def require_size(path: Path, most_bytes: int) -> None:
    if path.stat().st_size > most_bytes:
        raise too_large(f"{path} is larger than {most_bytes // 2**20:,} MiB, and was not read.")


def too_large(cause: str) -> Problem:
    message = f"{cause} The rest of the history is not affected."
    return Problem("HISTORY_TOO_LARGE", message, "If it is no real transcript, move it out of the host's folder.")


class LineFormat(Generic[Record]):
    """One host's lines. `record` has the fields of every kind in `used`; `header` has only those that name a kind."""

    def __init__(self, record: type[Record], header: type[Kinded], used: frozenset[str], unused: frozenset[str]):
        self._record = Decoder(record)
        self._header = Decoder(header)
        self._used = used
        self._unused = unused

    def records(self, stream: IO[bytes], skipped: Skipped) -> Iterator[Record]:
        """Yields the records of the used kinds. It runs for every line, so a sound line of usual length goes first."""
        decode_sound, used, unused = self._record.decode, self._used, self._unused
        useless = 0
        while line := stream.readline(MAX_LINE_BYTES):
            try:
                record = decode_sound(line) if len(line) <= LONG_LINE_BYTES else None
            except UNDECODABLE:
                record = None
            if record is None:
                line = _within_limit(line, stream)
                record = decode(self._record, line)
            kind = "" if record is None else record.kind
            if record is not None and kind in used:
                useless = 0
                yield record
            elif kind in unused or self._note_other(line, skipped):
                useless = 0
            elif (useless := useless + 1) > MAX_USELESS_RUN:
                raise too_large(
                    f"The file has over {MAX_USELESS_RUN:,} blank or bad lines in a row, and was left there."
                )

    def recognises(self, stream: IO[bytes]) -> bool:
        lines = islice(iter(lambda: _within_limit(stream.readline(MAX_LINE_BYTES), stream), b""), LINES_TO_RECOGNISE)
        headers = (decode(self._header, line) for line in lines)
        return any(header and (header.kind in self._used or header.kind in self._unused) for header in headers)

    def _note_other(self, line: bytes, skipped: Skipped) -> bool:
        """Counts a line that gave no record to use. Returns whether it is a sound one of another kind."""
        # A kind that we do not use is free to give the same field names other types.
        header = decode(self._header, line)
        if header and header.kind and header.kind not in self._used:
            if header.kind not in self._unused:
                skipped.note_unknown(header.kind)
            return True
        # With no line end, the host may still be writing it. What a crash leaves is often null bytes, and no line end.
        if (line.endswith(b"\n") or b"\0" in line) and line.removeprefix(BOM_UTF8).strip():
            skipped.bad_lines += 1
        return False


def _within_limit(line: bytes, stream: IO[bytes]) -> bytes:
    """Returns the line or, for one over the limit, skips its rest and returns a short bad line."""
    if len(line) < MAX_LINE_BYTES or line.endswith(b"\n"):
        return line
    while line and not line.endswith(b"\n"):
        line = stream.readline(BUFFER_BYTES)
    return b"?" + line[-1:]


def _holds_more_values(text: bytes, most: int) -> bool:
    """Whether the JSON holds more values than that. A rough count of commas and brackets goes first, for speed."""
    if sum(map(text.count, b",[{")) <= most:
        return False
    return any(islice(_UP_TO_NEXT_VALUE.finditer(text), most, None))
