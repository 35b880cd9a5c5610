"""The protocol for testing a version on cases, and the cache of its results."""

import hashlib
from collections.abc import Callable, Sequence
from itertools import count
from typing import Literal, Protocol, TypeVar

from self_evolve.errors import Problem
from self_evolve.hosts.common.replay.stage import CONCURRENT_TRIALS, Stage
from self_evolve.models.prompts import answer_as
from self_evolve.prove.cases.cases import Case
from self_evolve.prove.store import cache_trials, cached_trials
from self_evolve.prove.versions import Version
from self_evolve.store.database import Database

Outcome = bool | None
"""Whether a case passed. None is unknown, and never a miss."""
AskOne = Callable[[str], str]
Shape = TypeVar("Shape")

NO_CLEAR_ANSWER = ("MODEL_TIMEOUT", "MODEL_BAD_ANSWER")


class Host(Protocol):
    """A real host, with the competing skills in place."""

    @property
    def label(self) -> str: ...

    def stage(self, version: Version) -> Stage: ...

    def spend(self, calls: int) -> None: ...


class Tester(Protocol):
    """One way to test a version: for trigger or behaviour, by replay or by a judge."""

    @property
    def kind(self) -> Literal["trigger", "behaviour"]: ...

    @property
    def method(self) -> Literal["host_replay", "llm_judge"]: ...

    @property
    def label(self) -> str:
        """The host and model."""

    def cost(self, cases: int) -> int:
        """Returns the most calls that so many cases take."""

    def control(self, version: Version) -> tuple[Version, Case]:
        """Returns a trial that passes if the harness works at all."""

    def run(self, version: Version, cases: Sequence[Case]) -> list[Outcome]: ...


class TrialCache:
    """Stored trial results, by skill bytes, competitors, host, model and query. Unknown outcomes are not kept.

    New ones wait for `save`, so that a run which is resumed takes the same path as before.
    """

    def __init__(self, db: Database, competitors: str) -> None:
        self._db = db
        self._competitors = competitors
        self._new: dict[str, tuple[str | None, bool]] = {}

    def run(self, tester: Tester, version: Version, cases: Sequence[Case]) -> list[Outcome]:
        setting = (tester.kind, tester.method, tester.label, version.digest, self._competitors)
        keys = [hashlib.sha256(repr((setting, c.query, c.should_trigger, c.check)).encode()).hexdigest() for c in cases]
        known: dict[str, Outcome] = {**cached_trials(self._db, keys), **{k: new[1] for k, new in self._new.items()}}
        if missing := {key: case for key, case in zip(keys, cases, strict=True) if key not in known}:
            known |= zip(missing, tester.run(version, list(missing.values())), strict=True)
            self._new |= {k: (case.project, passed) for k, case in missing.items() if (passed := known[k]) is not None}
        return [known[key] for key in keys]

    def save(self) -> None:
        """The caller holds the transaction."""
        cache_trials(self._db, ((key, *new) for key, new in self._new.items()))


def run_in_turns(
    tester: Tester, old: Version, new: Version, blocks: Sequence[Sequence[Case]]
) -> tuple[list[Outcome], list[Outcome]]:
    """Returns each version's outcomes on the blocks' cases. No call holds cases of two blocks.

    A few cases get both versions before the next begin, and the versions take turns at going first. A model may drift,
    or be another when a run is resumed, and that must not pass for the effect of a version.
    """
    before: list[Outcome] = []
    after: list[Outcome] = []
    sides = [(old, before), (new, after)]
    for batch in (batch for block in blocks for batch in _smallest_batches(tester, block)):
        for version, outcomes in sides:
            outcomes.extend(tester.run(version, batch))
        sides.reverse()
    return before, after


def _smallest_batches(tester: Tester, cases: Sequence[Case]) -> list[Sequence[Case]]:
    """Divides the cases as far as that takes no more calls, and leaves a host enough to run at once."""
    divisions = (in_batches(cases, size) for size in count(CONCURRENT_TRIALS))
    return next(one for one in divisions if sum(tester.cost(len(batch)) for batch in one) <= tester.cost(len(cases)))


def answer_or_none(shape: type[Shape], ask: AskOne, prompt: str) -> Shape | None:
    """Returns the model's answer, or None if it timed out or was unclear. Any other failure is raised."""
    try:
        return answer_as(shape, ask(prompt))
    except Problem as problem:
        if problem.code not in NO_CLEAR_ANSWER:
            raise
        return None


def in_batches(items: Sequence[Shape], size: int) -> list[Sequence[Shape]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def pass_rate(outcomes: Sequence[Outcome]) -> float:
    known = [outcome for outcome in outcomes if outcome is not None]
    return sum(known) / len(known) if known else 0.0
