"""The tokens of each request in a Codex rollout."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct
from msgspec.json import Decoder

from self_evolve.hosts.codex.history import open_rollout
from self_evolve.hosts.common.history.jsonl import Timestamp
from self_evolve.hosts.common.history.protocol import Source
from self_evolve.hosts.common.history.usage import Spent, records_with


class _Usage(Struct, gc=False):
    input_tokens: int = 0
    cached_input_tokens: int = 0
    output_tokens: int = 0


class _Info(Struct, gc=False):
    total_token_usage: _Usage
    last_token_usage: _Usage


class _Payload(Struct, gc=False):
    info: _Info


class _Line(Struct, gc=False):
    timestamp: Timestamp
    payload: _Payload


_LINE = Decoder(_Line)


def spent(source: Source) -> Iterator[Spent]:
    """A count is written again when only the rate limits have changed."""
    total = None
    with open_rollout(Path(source.path)) as stream:
        for line in records_with(b'"last_token_usage"', _LINE, stream):
            info, last = line.payload.info, line.payload.info.last_token_usage
            if info.total_token_usage != total:
                yield line.timestamp.timestamp(), last.input_tokens - last.cached_input_tokens + last.output_tokens
            total = info.total_token_usage
