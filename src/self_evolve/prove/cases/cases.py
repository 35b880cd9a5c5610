"""Test cases, and their split into those that a search may see and those sealed for the verdict."""

import hashlib
import random
from collections.abc import Collection, Iterable, Sequence
from itertools import zip_longest
from typing import Literal

from msgspec import Struct

from self_evolve.recommend.proofs import Check
from self_evolve.text.index import TermIndex
from self_evolve.text.terms import folded, likeness, terms

Origin = Literal["eval-set", "history", "synthetic", "restated", "sibling", "regression", "control"]

OPEN_CASES, MOST_OPEN_CASES = 16, 24
SEALED_CASES, MOST_SEALED_CASES = 40, 60
SIBLING_CASES = 10
LONGEST_QUERY = 2000
_OPEN_SHARE = 0.4
_NEAR_DUPLICATE = 0.7


class Case(Struct, frozen=True):
    query: str
    origin: Origin
    should_trigger: bool = True
    invocation_type: str = "implicit"
    check: Check | None = None
    """Only a case that tests behaviour has one."""
    project: str | None = None
    """The project whose history it quotes."""

    @property
    def topic(self) -> frozenset[str]:
        return frozenset(terms(self.query)) or frozenset([folded(self.query)])

    def mark(self, subject: str) -> str:
        """Returns a hash that identifies the case. It is the same for trivial rewordings, and gives no text away."""
        return hashlib.sha256(repr((subject, self.check is None, sorted(self.topic))).encode()).hexdigest()


class Split(Struct, frozen=True):
    """The open cases, which a search may see, and the sealed ones, which decide the verdict."""

    open: list[Case]
    sealed: list[Case]

    @property
    def lacking(self) -> int:
        return max(0, OPEN_CASES - len(self.open)) + max(0, SEALED_CASES - len(self.sealed))


def split(cases: Sequence[Case], used: Collection[Case]) -> Split:
    """Splits cases into open and sealed ones. A case that any earlier run has used is never sealed again.

    Near-duplicates stay on one side, and only one of them is sealed, so that sealed cases are independent.
    """
    groups = near_duplicates(cases)
    random.Random(42).shuffle(groups)
    seen = [group for group in groups if any(case in used for case in group)]
    unseen = _alternating([group for group in groups if group not in seen])
    wanted = min(MOST_OPEN_CASES, round(len(cases) * _OPEN_SHARE))
    while unseen and len(seen) < wanted:
        seen.append(unseen.pop(0))
    # One of each group first, so that a limit costs duplicates and not topics.
    opened = [case for layer in zip_longest(*_alternating(seen)) for case in layer if case]
    return Split(opened[: max(wanted, OPEN_CASES)], [group[0] for group in unseen][:MOST_SEALED_CASES])


def topped_up(given: Split, fresh: Sequence[Case], known: Sequence[Case], used: Collection[Case]) -> Split:
    """Returns the split with fresh cases added.

    The sealed side is filled first, once the search has enough to start.
    """
    old = set(known)
    groups = [group for group in near_duplicates([*known, *fresh]) if old.isdisjoint(group)]
    new = [group[0] for group in _alternating(groups)]
    opened, sealed = list(given.open), list(given.sealed)
    for case in new:
        may_seal = case not in used and len(opened) >= OPEN_CASES // 2 and len(sealed) < SEALED_CASES
        if may_seal or len(opened) < OPEN_CASES:
            (sealed if may_seal else opened).append(case)
    return Split(opened, sealed)


def near_duplicates(cases: Iterable[Case]) -> list[list[Case]]:
    """Groups the cases that are worded nearly alike."""
    index: TermIndex[tuple[frozenset[str], int]] = TermIndex()
    members: dict[int, list[Case]] = {}
    merged_into: list[int] = []

    def leader(place: int) -> int:
        while merged_into[place] != place:
            place = merged_into[place]
        return place

    for place, case in enumerate(cases):
        topic = case.topic
        near = sorted({leader(at) for other, at in index.near(topic) if likeness(topic, other) >= _NEAR_DUPLICATE})
        first = near[0] if near else place
        merged_into.append(first)
        for other in near[1:]:
            merged_into[other] = first
            members[first] += members.pop(other)
        members.setdefault(first, []).append(case)
        index.add(topic, (topic, place))
    return list(members.values())


def _alternating(groups: list[list[Case]]) -> list[list[Case]]:
    """Spreads positives and negatives evenly, so that any first part has both in proportion."""
    sides = [[group for group in groups if group[0].should_trigger == wanted] for wanted in (True, False)]
    spread = [((place + 0.5) / len(side), group) for side in sides for place, group in enumerate(side)]
    return [group for _, group in sorted(spread, key=lambda item: item[0])]
