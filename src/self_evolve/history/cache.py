"""Exchanges that one run has read and will need again, held in memory up to a fixed amount."""

from collections.abc import Iterable, Iterator

from self_evolve.history.exchanges import Exchange
from self_evolve.hosts.common.history.protocol import Source

MOST_BYTES = 96 * 2**20
_BYTES_PER_EXCHANGE = 600
_BYTES_PER_STEP = 400


class ExchangeCache:
    """What does not fit is read from its transcript again."""

    def __init__(self) -> None:
        self._room = MOST_BYTES
        self._by_source: dict[Source, list[Exchange]] = {}

    def fill(self, source: Source, read: Iterable[Exchange]) -> Iterator[Exchange]:
        """Passes the exchanges on, and holds them if the source is read to its end and all of them fit."""
        kept, room = [], self._room
        for exchange in read:
            room -= _size_of(exchange)
            if room >= 0:
                kept.append(exchange)
            yield exchange
        if room >= 0:
            self._by_source[source], self._room = kept, room

    def of(self, source: Source) -> list[Exchange] | None:
        return self._by_source.get(source)


def _size_of(exchange: Exchange) -> int:
    steps = sum([_BYTES_PER_STEP + len(step.subject) + len(step.error) for step in exchange.steps])
    return _BYTES_PER_EXCHANGE + len(exchange.text) + len(exchange.pasted) + len(exchange.previous_reply) + steps
