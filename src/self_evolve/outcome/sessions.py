"""Reads one session for a change: whether its topic came up, and whether it had loaded before any friction."""

from bisect import bisect
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby

from self_evolve.history.exchanges import Exchange
from self_evolve.history.steps import changes_files
from self_evolve.learn.records import Observation
from self_evolve.text.alternatives import alternatives
from self_evolve.text.terms import is_specific, terms
from self_evolve.text.topics import topic_of

_EDITS = "writing-code"
"""The term that is added to the words of an exchange that changed a file."""


def topic_words(text: str) -> frozenset[str]:
    """Returns the words that a request or command holds when the text's subject comes up."""
    said = set(terms(text))
    signs = set(filter(is_specific, said)) or said
    signs |= {term for choices in alternatives() if choices & said for term in choices}
    if topic := topic_of(text):
        signs |= {topic.name, *terms(f"{topic.signs} {topic.names}")}
    return frozenset(signs)


def words_of(exchange: Exchange) -> frozenset[str]:
    done = " ".join(step.subject[:200] for step in exchange.steps)
    edits = [_EDITS] if any(map(changes_files, exchange.steps)) else []
    return frozenset([*terms(f"{exchange.text[:2000]} {done}"), *edits])


def without_corrections(exchanges: Sequence[Exchange], incidents: Iterable[Observation]) -> list[Exchange]:
    """Returns the exchanges that are not corrections.

    A correction names its own topic, which would make the sessions with friction look unlike the others.
    """
    corrections = {one.origin for one in incidents if one.kind == "correction"}
    return [exchange for exchange in exchanges if exchange.id not in corrections]


def has_loaded(loaded: Iterable[str], skills: Collection[str]) -> bool:
    return any(name.rpartition(":")[2] in skills for name in loaded)


def loaded_in_time(exchanges: Sequence[Exchange], incidents: Sequence[Observation], skills: Collection[str]) -> bool:
    """Whether one of the skills loaded, and did so before the first incident."""
    first = min(incidents, key=lambda one: one.at, default=None)
    has_been = has_loaded((name for one in exchanges for name in one.skills), skills)
    return has_been and (first is None or has_loaded(first.skills, skills))


def split_at_applies(exchanges: Sequence[Exchange], start: float, applied: Sequence[float]) -> Iterator[list[Exchange]]:
    """Returns the exchanges from `start` on, split wherever a change was applied."""
    read = sorted((one for one in exchanges if one.at >= start), key=lambda one: one.at)
    return (list(part) for _, part in groupby(read, key=lambda one: bisect(applied, one.at)))
