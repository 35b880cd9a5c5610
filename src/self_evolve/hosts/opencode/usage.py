"""The tokens of each answer in an OpenCode session."""

from collections.abc import Iterator

from msgspec import Struct, field
from msgspec.json import Decoder

from self_evolve.hosts.common.history.jsonl import decode
from self_evolve.hosts.common.history.protocol import Source
from self_evolve.hosts.common.history.usage import Spent
from self_evolve.hosts.opencode import database, documents


class _Cache(Struct, gc=False):
    write: int = 0


class _Tokens(Struct, gc=False):
    input: int = 0
    output: int = 0
    reasoning: int = 0
    cache: _Cache = field(default_factory=_Cache)


_TOKENS = Decoder(_Tokens)


def spent(source: Source) -> Iterator[Spent]:
    for message in database.messages(source) if source.part else documents.messages(source):
        if used := decode(_TOKENS, bytes(message.tokens)):
            yield message.time.created / 1000, used.input + used.cache.write + used.output + used.reasoning
