"""Runs the offline readers of what the person said, in their order. `learn` and `report` share it, so they agree."""

from collections.abc import Iterable, Sequence

from self_evolve.history.exchanges import Exchange
from self_evolve.learn.offline.corrections import (
    begin_repeated_rules,
    find_more_occurrences,
    read_corrections,
    read_requests_to_remember,
)
from self_evolve.learn.offline.requests import read_repeated_requests
from self_evolve.learn.offline.reversals import end_reversed_rules
from self_evolve.learn.offline.routines import read_routines
from self_evolve.learn.recorder import EvidenceRecorder


def read_turns(recorder: EvidenceRecorder, exchanges: Sequence[Exchange], unread: Iterable[Exchange]) -> None:
    """Corrections are taken from the `unread` ones alone. Repetition is looked for in all."""
    read_corrections(recorder, unread)
    read_requests_to_remember(recorder, exchanges)
    begin_repeated_rules(recorder, exchanges)
    find_more_occurrences(recorder, exchanges)
    read_routines(recorder, exchanges)
    read_repeated_requests(recorder, exchanges)
    end_reversed_rules(recorder, exchanges)
