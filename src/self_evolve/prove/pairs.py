"""Paired results, and what they show when each family of cases counts once."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct

from self_evolve.prove import statistics
from self_evolve.recommend.proofs import Tally
from self_evolve.text.sentences import counted

HARM_RATE = 0.02
"""For each test of harm. It is below the error rate, since a change meets several."""


class Pair(Struct, frozen=True):
    """Whether the old and the new version passed one case. None is neither a pass nor a failure."""

    family: int
    before: bool | None
    after: bool | None
    block: int | None = None
    """The completion that answered it, if that answered other families too."""

    @property
    def gain(self) -> int:
        return 0 if self.before is None or self.after is None else self.after - self.before


def chance_of_gain(pairs: Sequence[Pair]) -> float:
    """Returns the chance of at least this gain from a change that does nothing."""
    return statistics.sign_flip_test([sum(gains) for gains in _independent_gains(pairs)])


def chance_of_loss(pairs: Sequence[Pair]) -> float:
    """Returns the chance of at least this loss from a change that does nothing."""
    return statistics.sign_flip_test([-sum(gains) for gains in _independent_gains(pairs)])


def shared_harm_rate(tests: Iterable[Sequence[Pair]], error_rate: float) -> float:
    """Returns the rate for each of several tests of harm, of which any one gives the verdict.

    Their false alarms add up, so they share the error rate. One with too few families to show harm takes no share.
    """
    sizes = (len(_independent_gains(pairs)) for pairs in tests)
    able = sum(statistics.outright_loss_test(size, size) <= HARM_RATE for size in sizes)
    return min(HARM_RATE, error_rate / max(1, able))


def shows_harm(pairs: Sequence[Pair], rate: float = HARM_RATE) -> bool:
    units = _independent_gains(pairs)
    outright = statistics.outright_loss_test(sum(max(gains) < 0 for gains in units), len(units))
    return min(chance_of_loss(pairs), outright) <= rate and sum(pair.gain for pair in pairs) < 0


def family_gains(pairs: Sequence[Pair]) -> list[float]:
    """Returns each family's mean gain."""
    return [sum(gains) / len(gains) for gains in _gains_by(pairs, lambda pair: pair.family)]


def interval(pairs: Sequence[Pair]) -> tuple[float, float]:
    gains = family_gains(pairs)
    return statistics.interval(sum(g for g in gains if g > 0), -sum(g for g in gains if g < 0), len(gains))


def families_needed(pairs: Sequence[Pair], error_rate: float) -> int | None:
    """Returns how many more families would prove it if they went as these did, or else how many any proof lacks."""
    gains = family_gains(pairs)
    wins, losses = sum(gain > 0 for gain in gains), sum(gain < 0 for gain in gains)
    lacking = statistics.fewest_families(error_rate) - len(gains)
    return statistics.more_cases_needed(wins, losses, len(gains), error_rate, 1) or (lacking if lacking > 0 else None)


def in_families(number: int, adjective: str = "") -> str:
    return " ".join(filter(None, [f"{number:,}", adjective, "family" if number == 1 else "families"]))


def tally(group: str, title: str, pairs: Sequence[Pair]) -> Tally:
    wrong_before, wrong_after = sum(p.before is False for p in pairs), sum(p.after is False for p in pairs)
    wins, losses, families = sum(p.gain > 0 for p in pairs), sum(p.gain < 0 for p in pairs), len(family_gains(pairs))
    summary = (
        f"{title}: before: wrong in {wrong_before} of {len(pairs)}; after: {wrong_after} of {len(pairs)} "
        f"({counted(wins, 'win')}, {losses} lost, {in_families(families)})."
    )
    return Tally(group, len(pairs), families, wrong_before, wrong_after, wins, losses, summary)


def _independent_gains(pairs: Sequence[Pair]) -> list[list[int]]:
    return _gains_by(pairs, lambda pair: pair.family if pair.block is None else pair.block)


def _gains_by(pairs: Iterable[Pair], key: Callable[[Pair], int]) -> list[list[int]]:
    gains: dict[int, list[int]] = defaultdict(list)
    for pair in pairs:
        gains[key(pair)].append(pair.gain)
    return list(gains.values())
