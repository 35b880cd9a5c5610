"""A made-up conversation, which each host's `sample.write` stores as that host would. For the demo and for tests."""

import uuid
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Protocol

from msgspec import Struct, json

SECONDS_PER_ROUND = 60


class Step(Struct, frozen=True):
    """A shell command that the agent ran. It failed if `error` is not empty."""

    command: str
    error: str = ""
    output: str = ""
    """What it printed, if it did not fail."""
    thought: str = ""
    """The model's reasoning before it."""


class Round(Struct, frozen=True):
    """A prompt and the agent's answer: it loads `skill`, if one is named, runs the steps and replies."""

    typed: str
    steps: tuple[Step, ...] = ()
    reply: str = "Done."
    skill: str = ""


class Conversation(Struct, frozen=True):
    session: str
    folder: str
    started: float
    """Seconds since the epoch."""
    rounds: tuple[Round, ...]
    headless: bool = False

    def timed_rounds(self) -> Iterator[tuple[float, Round]]:
        for number, round_ in enumerate(self.rounds):
            yield self.started + number * SECONDS_PER_ROUND, round_

    def id_for(self, *place: object) -> str:
        """Returns an id that is the same on every write, so that a longer conversation looks like an append."""
        return str(uuid.uuid5(uuid.NAMESPACE_OID, repr((self.session, *place))))


class SampleWriter(Protocol):
    def write(self, home: Path, conversation: Conversation) -> Path:
        """Writes the conversation into the host's own folder under `home`, and returns the file."""


def iso_time(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def write_lines(path: Path, records: Iterable[object]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(json.Encoder().encode_lines(records))
    return path
