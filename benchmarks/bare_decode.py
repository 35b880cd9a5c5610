"""The baseline for speed: every stored record decoded into a small typed struct, and nothing else.

The structs hold what any reader would need: a record's kind, id and time, and the text of messages. Tool output is
passed over. It shares no code with the readers.
"""

import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

from msgspec import DecodeError, Struct
from msgspec.json import Decoder

BUFFER_BYTES = 2**17


class Part(Struct, gc=False):
    type: str = ""
    id: str = ""
    name: str = ""
    text: str = ""


class Message(Struct, gc=False):
    type: str = ""
    role: str = ""
    content: str | list[Part] | None = None
    item: "Message | None" = None


class Line(Struct, gc=False):
    type: str = ""
    id: str = ""
    uuid: str = ""
    timestamp: str = ""
    cwd: str = ""
    message: Message | None = None
    payload: Message | None = None
    data: Message | None = None


def seconds_to_decode(home: Path) -> float:
    """Returns the CPU time, without this program's start-up."""
    began = time.process_time()
    for path in home.glob(".c*/**/*.jsonl"):
        _decode_lines(path)
    for path in home.glob(".local/share/opencode/opencode*.db"):
        _decode_rows(path)
    return time.process_time() - began


def _decode_lines(path: Path) -> None:
    decode = Decoder(Line).decode
    with path.open("rb", BUFFER_BYTES) as lines:
        while lines.peek():
            with suppress(DecodeError):
                for line in lines:
                    decode(line)


def _decode_rows(path: Path) -> None:
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
        for table, shape in (("message", Message), ("part", Part)):
            decode = Decoder(shape).decode
            for (data,) in database.execute(f"SELECT CAST(data AS BLOB) FROM {table}"):
                decode(data)
