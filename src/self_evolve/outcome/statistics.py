"""Exact statistics for two rates, and the search for a spike."""

import math
from collections.abc import Callable, Sequence
from itertools import combinations_with_replacement

from msgspec import Struct

_CALM_SESSIONS_NEEDED = 5
_SPIKE_LOG_LIKELIHOOD = 6


class Count(Struct, frozen=True):
    hits: int
    total: int

    @classmethod
    def of(cls, trials: Sequence[bool]) -> "Count":
        return cls(sum(trials), len(trials))

    @property
    def rate(self) -> float:
        return self.hits / self.total if self.total else 0.0


def fisher_test(higher: Count, lower: Count) -> float:
    """Returns the chance of so many of the hits falling in `higher`, if both had the same rate."""
    hits = higher.hits + lower.hits
    ways = (
        math.comb(higher.total, n) * math.comb(lower.total, hits - n)
        for n in range(higher.hits, min(hits, higher.total) + 1)
    )
    return sum(ways) / math.comb(higher.total + lower.total, hits)


def exact_interval(count: Count) -> tuple[float, float]:
    """Returns Clopper and Pearson's 95% interval for the rate."""
    return _lower_bound(count), round(1 - _lower_bound(Count(count.total - count.hits, count.total)), 3)


def spike_in(trials: Sequence[bool]) -> range:
    """Returns the stretch in which hits were far more frequent than around it. Empty if there is none."""
    places, whole = [place for place, hit in enumerate(trials) if hit], Count.of(trials)
    best, found = _log_likelihood(whole) + _SPIKE_LOG_LIKELIHOOD, range(0)
    for first, last in combinations_with_replacement(range(len(places)), 2):
        inside = Count(last - first + 1, places[last] - places[first] + 1)
        outside = Count(whole.hits - inside.hits, whole.total - inside.total)
        fit = _log_likelihood(inside) + _log_likelihood(outside)
        if outside.total >= _CALM_SESSIONS_NEEDED and inside.rate > outside.rate and fit > best:
            best, found = fit, range(places[first], places[last] + 1)
    return found


def _log_likelihood(count: Count) -> float:
    return sum(n * math.log(n / count.total) for n in (count.hits, count.total - count.hits) if n)


def _lower_bound(count: Count) -> float:
    total = count.total
    ways = {n: math.lgamma(total + 1) - math.lgamma(n + 1) - math.lgamma(total - n + 1) for n in range(total + 1)}

    def is_plausible(rate: float) -> bool:
        logs = (ways[n] + n * math.log(rate) + (total - n) * math.log1p(-rate) for n in range(count.hits, total + 1))
        return sum(map(math.exp, logs)) >= 0.025

    return round(_least_rate_where(is_plausible), 3) if count.hits else 0.0


def _least_rate_where(holds: Callable[[float], bool]) -> float:
    low, high = 0.0, 1.0
    while high - low > 1e-5:
        middle = (low + high) / 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high
