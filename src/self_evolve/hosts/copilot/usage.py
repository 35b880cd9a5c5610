"""The tokens of each answer in a Copilot CLI session. What the model read is not recorded beside it."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct
from msgspec.json import Decoder

from self_evolve.hosts.common.history.jsonl import Timestamp, open_lines
from self_evolve.hosts.common.history.protocol import Source
from self_evolve.hosts.common.history.usage import Spent, records_with


class _Data(Struct, gc=False, rename="camel"):
    output_tokens: int


class _Line(Struct, gc=False):
    type: str
    timestamp: Timestamp
    data: _Data


_LINE = Decoder(_Line)


def spent(source: Source) -> Iterator[Spent]:
    with open_lines(Path(source.path)) as stream:
        for line in records_with(b'"outputTokens"', _LINE, stream):
            if line.type == "assistant.message":
                yield line.timestamp.timestamp(), line.data.output_tokens
