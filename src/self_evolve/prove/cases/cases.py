"""Test cases, their families, and their split into those that a search may see and those sealed for the verdict."""

import hashlib
import random
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import zip_longest
from typing import Literal

from msgspec import Struct

from self_evolve.recommend.proofs import Check
from self_evolve.text.index import TermIndex
from self_evolve.text.terms import folded, likeness, overlap, terms, weight

Origin = Literal["eval-set", "history", "synthetic", "sibling", "regression", "control"]

OPEN_CASES, MOST_OPEN_CASES = 16, 24
SEALED_CASES = 40
SIBLING_CASES = 10
LONGEST_QUERY = 20_000
_OPEN_FAMILIES, _MOST_OPEN_FAMILIES = 8, 12
_ENOUGH_SEALED_FAMILIES = 20
_NEAR_DUPLICATE = 0.7

_Topic = frozenset[str]


class Case(Struct, frozen=True):
    query: str
    origin: Origin
    should_trigger: bool = True
    invocation_type: str = "implicit"
    check: Check | None = None
    """Only a case that tests behaviour has one."""
    project: str | None = None
    """The project whose history it quotes."""
    family: str = ""
    """Its session or its seed case. Cases that share one are of one family, whatever their words."""
    sibling: str = ""
    """The other skill that it belongs to, for a veto case."""

    @property
    def is_given(self) -> bool:
        return self.origin in ("eval-set", "history")

    @property
    def topic(self) -> frozenset[str]:
        return frozenset(terms(self.query)) or frozenset(filter(None, [folded(self.query)]))

    def mark(self, subject: str) -> str:
        """Returns a hash that identifies the case. It is the same for trivial rewordings, and gives no text away."""
        return hashlib.sha256(repr((subject, self.check is None, sorted(self.topic))).encode()).hexdigest()


class Split(Struct, frozen=True):
    """The open cases, which a search may see, and the sealed ones, which decide the verdict."""

    open: list[Case]
    sealed: list[Case]
    spare: list[Case] = []
    """Given cases that are too many to replay. A judge runs them."""

    @property
    def lacking(self) -> tuple[int, int]:
        """How many open and sealed cases a model should add. It adds none to a side that has enough of its own."""
        is_enough = len(families(self.sealed)) >= _ENOUGH_SEALED_FAMILIES
        return (
            0 if len(self.open) >= _OPEN_FAMILIES else OPEN_CASES - len(self.open),
            0 if is_enough else max(0, SEALED_CASES - len(self.sealed)),
        )


def split(cases: Sequence[Case], used: Collection[Case]) -> Split:
    """Splits cases by family into open and sealed ones. A family that any earlier run has used is never sealed again.

    Each side has one case of each family first, so that a limit costs paraphrases and not subjects.
    """
    groups = families(cases)
    random.Random(42).shuffle(groups)
    seen = [group for group in groups if any(case in used for case in group)]
    unseen = _alternating([group for group in groups if not any(case in used for case in group)])
    share = max(round(len(groups) / 4), min(_OPEN_FAMILIES, round(len(groups) * 0.4)))
    more = max(0, min(_MOST_OPEN_FAMILIES, share) - len(seen))
    return Split(_in_layers(_alternating(seen + unseen[:more])), _in_layers(unseen[more:]))


def within(given: Split, trials: int) -> Split:
    """Returns the split with the cases that do not fit set aside. An open case takes one trial, a sealed one two."""
    opened = min(len(given.open), max(OPEN_CASES, trials - 2 * len(given.sealed)))
    sealed = max(0, trials - max(opened, OPEN_CASES if opened < _OPEN_FAMILIES else 0)) // 2
    return Split(given.open[:opened], given.sealed[:sealed], given.open[opened:] + given.sealed[sealed:])


def with_more_open(given: Split, count: int) -> Split:
    """Returns the split with the first sealed families of given cases moved to the open side."""
    groups = [group for group in families([*given.sealed, *given.spare]) if group[0] in given.sealed]
    moved = {case for group in [one for one in groups if one[0].is_given][:count] for case in group}
    opened = [case for case in given.sealed if case in moved]
    return Split(given.open + opened, [case for case in given.sealed if case not in moved], given.spare)


def topped_up(given: Split, fresh: Sequence[Case], known: Sequence[Case], used: Collection[Case]) -> Split:
    """Returns the split with the cases that it lacks, one of each new family.

    The sealed side is filled first, once the search has enough to start.
    """
    old = set(known)
    groups = [group for group in families([*known, *fresh]) if old.isdisjoint(group)]
    opened, sealed = list(given.open), list(given.sealed)
    most_open, most_sealed = (len(side) + more for side, more in zip((opened, sealed), given.lacking, strict=True))
    for case in (group[0] for group in _alternating(groups)):
        may_seal = case not in used and len(opened) >= _OPEN_FAMILIES and len(sealed) < most_sealed
        if may_seal or len(opened) < most_open:
            (sealed if may_seal else opened).append(case)
    return Split(opened, sealed, given.spare)


def families(cases: Iterable[Case]) -> list[list[Case]]:
    """Groups the cases that may pass or fail together: of one session or seed case, or with mostly the same words."""
    return _grouped(cases, _are_mostly_the_same, by_family=True)


def family_numbers(cases: Sequence[Case]) -> dict[Case, int]:
    return {case: number for number, group in enumerate(families(cases)) for case in group}


def near_duplicates(cases: Iterable[Case]) -> list[list[Case]]:
    """Groups the cases that are worded nearly alike."""
    return _grouped(cases, lambda one, other: likeness(one, other) >= _NEAR_DUPLICATE, by_family=False)


def _are_mostly_the_same(one: _Topic, other: _Topic) -> bool:
    """Whether over half of their words are shared, or the longer one holds most of the shorter."""
    shared = weight(one & other)
    return 4 * shared > weight(one) + weight(other) or (shared >= 2 and overlap(one, other) > 0.6)


def _grouped(cases: Iterable[Case], are_near: Callable[[_Topic, _Topic], bool], *, by_family: bool) -> list[list[Case]]:
    index: TermIndex[tuple[_Topic, int]] = TermIndex()
    members: dict[int, list[Case]] = {}
    merged_into: list[int] = []
    first_of: dict[str, int] = {}

    def leader(place: int) -> int:
        while merged_into[place] != place:
            place = merged_into[place]
        return place

    for place, case in enumerate(cases):
        topic = case.topic
        related = [at for other, at in index.near(topic) if are_near(topic, other)]
        # A case that names no family is the seed of those that name it.
        if by_family and (earliest := first_of.setdefault(case.family or case.query, place)) != place:
            related.append(earliest)
        near = sorted(set(map(leader, related)))
        first = near[0] if near else place
        merged_into.append(first)
        for other in near[1:]:
            merged_into[other] = first
            members[first] += members.pop(other)
        members.setdefault(first, []).append(case)
        index.add(topic, (topic, place))
    return list(members.values())


def _in_layers(groups: list[list[Case]]) -> list[Case]:
    return [case for layer in zip_longest(*groups) for case in layer if case]


def _alternating(groups: list[list[Case]]) -> list[list[Case]]:
    """Spreads positives and negatives evenly, so that any first part has both in proportion."""
    sides = [[group for group in groups if group[0].should_trigger == wanted] for wanted in (True, False)]
    spread = [((place + 0.5) / len(side), group) for side in sides for place, group in enumerate(side)]
    return [group for _, group in sorted(spread, key=lambda item: item[0])]
