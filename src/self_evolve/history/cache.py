"""Keeps the exchanges that `sync` has just read, so that the readers need not decode their transcripts again."""

from collections.abc import Iterable, Iterator

from self_evolve.history.exchanges import Exchange
from self_evolve.hosts.common.history.protocol import Source

MOST_BYTES = 80 * 2**20
_BYTES_PER_EXCHANGE = 600
_BYTES_PER_STEP = 400


class ExchangeCache:
    """Holds all that one run has read, or nothing once that passes `MOST_BYTES`.

    A part of a large history would save little time, and would take memory on top of the project being read.
    """

    def __init__(self) -> None:
        self._room = MOST_BYTES
        self._by_source: dict[Source, list[Exchange]] = {}

    def fill(self, source: Source, read: Iterable[Exchange]) -> Iterator[Exchange]:
        """Yields the exchanges, and keeps them if the source is read to its end."""
        kept = []
        for exchange in read:
            if self._room >= 0:
                self._room -= _size_of(exchange)
                kept.append(exchange)
            yield exchange
        if self._room >= 0:
            self._by_source[source] = kept
        else:
            self._by_source.clear()

    def of(self, source: Source) -> list[Exchange] | None:
        return self._by_source.get(source)


def _size_of(exchange: Exchange) -> int:
    steps = sum([_BYTES_PER_STEP + len(step.subject) + len(step.error) for step in exchange.steps])
    return _BYTES_PER_EXCHANGE + len(exchange.text) + len(exchange.pasted) + len(exchange.previous_reply) + steps
