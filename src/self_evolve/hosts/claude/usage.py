"""The tokens of each request in a Claude Code transcript."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct
from msgspec.json import Decoder

from self_evolve.hosts.common.history.jsonl import Timestamp, open_lines
from self_evolve.hosts.common.history.protocol import Source
from self_evolve.hosts.common.history.usage import Spent, records_with


class _Usage(Struct, gc=False):
    input_tokens: int = 0
    cache_creation_input_tokens: int = 0
    output_tokens: int = 0


class _Message(Struct, gc=False):
    id: str
    usage: _Usage


class _Row(Struct, gc=False):
    timestamp: Timestamp
    message: _Message


_ROW = Decoder(_Row)


def spent(source: Source) -> Iterator[Spent]:
    """Each block of one answer has a row of its own, which repeats the usage so far."""
    requests: dict[str, Spent] = {}
    with open_lines(Path(source.path)) as stream:
        for row in records_with(b'"output_tokens"', _ROW, stream):
            used, (at, _) = row.message.usage, requests.get(row.message.id, (row.timestamp.timestamp(), 0))
            requests[row.message.id] = at, used.input_tokens + used.cache_creation_input_tokens + used.output_tokens
    return iter(requests.values())
