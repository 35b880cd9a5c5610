"""Compares the friction before and after a change. One opportunity is one session, since incidents come in runs."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from self_evolve.learn.lessons import OBSERVATIONS_NEEDED, SESSIONS_NEEDED
from self_evolve.outcome.statistics import Count, exact_interval, fisher_test, spike_in

Verdict = Literal["helped", "too-early", "not-helping", "worse"]

MOST_BEFORE = 200
SIGNIFICANT = 0.01
"""The p-value for one test. Testing after every session then errs less than 5% of the time: benchmarks/outcomes.py."""
_OFTEN = 1 / 3


class Opportunity(Struct, frozen=True):
    """A session in which the friction could have occurred."""

    at: float
    loaded: bool
    incidents: int


class Baseline(Struct, frozen=True):
    """How often the friction occurred before the change."""

    fair: Count
    """The count without the incidents that led to the change."""
    whole: Count
    low_end: float
    """The low end of the interval for `whole`."""


def baseline_of(opportunities: Sequence[Opportunity], applied: Sequence[float]) -> Baseline:
    """Returns the baseline for the latest change.

    `applied` holds the time of the change and then of each repair, and the last one is being judged.
    """
    early = [bool(one.incidents) for one in opportunities if one.at < applied[0]][-MOST_BEFORE:]
    since_first = Count.of([bool(one.incidents) for one in opportunities if applied[0] <= one.at < applied[-1]])
    spike = spike_in(early)
    calm = Count.of([*early[: spike.start], *early[spike.stop :]])
    triggers = min(calm.hits, max(0, OBSERVATIONS_NEEDED - sum(early) + calm.hits))
    # Later incidents were watched for, not picked. Only the one that set off each repair was chosen by its result.
    triggers += min(since_first.hits, len(applied) - 1)
    fair = Count(calm.hits + since_first.hits - triggers, calm.total + since_first.total - triggers)
    whole = Count(sum(early) + since_first.hits, len(early) + since_first.total)
    return Baseline(fair, whole, exact_interval(whole)[0])


def judge(baseline: Baseline, after: Sequence[Opportunity]) -> tuple[Verdict, float]:
    """Returns the verdict, and the p-value for a fall. A session without the change earns it no credit or blame."""
    against = Count.of([bool(one.incidents) for one in after if one.loaded or one.incidents])
    blamed = Count.of([bool(one.incidents) for one in after if one.loaded or not one.incidents])
    p_value = fisher_test(baseline.fair, against)
    if p_value <= SIGNIFICANT:
        return "helped", p_value
    if fisher_test(blamed, baseline.whole) <= SIGNIFICANT:
        return "worse", p_value
    is_back = sum(one.incidents for one in after) >= OBSERVATIONS_NEEDED and against.hits >= SESSIONS_NEEDED
    return "not-helping" if is_back and against.rate >= min(baseline.low_end, _OFTEN) else "too-early", p_value
