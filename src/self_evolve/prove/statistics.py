"""Exact tests and intervals for paired results, in which only the cases where two versions differ count."""

import math
from collections import Counter
from collections.abc import Sequence


def sign_test(wins: int, losses: int) -> float:
    """Returns the chance of at least this many wins, if each differing case were a coin toss."""
    return _at_least(wins, wins + losses, 0.5)


def sign_flip_test(gains: Sequence[int]) -> float:
    """Returns the chance of at least this total gain, if the sign of each block's net gain were a coin toss."""
    ways = Counter({0: 1})
    for gain in filter(None, gains):
        ways = Counter({total + gain: n for total, n in ways.items()}) + Counter(
            {total - gain: n for total, n in ways.items()}
        )
    return sum(n for total, n in ways.items() if total >= sum(gains)) / ways.total()


def outright_loss_test(lost: int, families: int) -> float:
    """Returns the most that the chance can be of losing so many families outright, between equal versions.

    If one version passes a family with chance q, it passes and the other fails with q(1 - q), which is at most 1/4.
    So this can show harm on three families, where a sign test needs six.
    """
    return _at_least(lost, families, 0.25)


def share_test(hits: int, among: int, other_hits: int, others: int) -> float:
    """Returns Fisher's chance that the first group has at least its share of the hits, if both groups are alike."""
    total = hits + other_hits
    ways = sum(math.comb(among, own) * math.comb(others, total - own) for own in range(hits, total + 1))
    return ways / math.comb(among + others, total)


def interval(wins: float, losses: float, cases: int) -> tuple[float, float]:
    """Returns Agresti and Min's 95% interval for the difference of paired proportions."""
    total = cases + 2
    difference = (wins - losses) / total
    margin = 1.96 * math.sqrt(((wins + losses + 1) / total - difference**2) / total)
    return round(max(-1.0, difference - margin), 3), round(min(1.0, difference + margin), 3)


def more_cases_needed(wins: int, losses: int, cases: int, error_rate: float, step: int = 5) -> int | None:
    """Returns how many more cases would prove it, if they went as these did. None if a thousand would not."""
    if wins > losses:
        for more in range(step, 1001, step):
            if sign_test(wins * (cases + more) // cases, -(-losses * (cases + more) // cases)) <= error_rate:
                return more
    return None


def fewest_families(error_rate: float) -> int:
    """Returns how many families it takes to prove a change that wins them all."""
    return math.ceil(-math.log2(error_rate))


def _at_least(hits: int, tries: int, chance: float) -> float:
    ways_to_miss = round(1 / chance) - 1
    ways = sum(math.comb(tries, n) * ways_to_miss ** (tries - n) for n in range(hits, tries + 1))
    return float(ways / (ways_to_miss + 1) ** tries)
