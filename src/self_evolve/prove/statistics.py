"""Exact tests and intervals for paired results, in which only the cases where two versions differ count."""

import math
from collections import Counter
from collections.abc import Sequence


def sign_test(wins: int, losses: int) -> float:
    """Returns the chance of at least this many wins, if each differing case were a coin toss."""
    tosses = wins + losses
    return float(sum(math.comb(tosses, heads) for heads in range(wins, tosses + 1)) / 2**tosses)


def sign_flip_test(gains: Sequence[int]) -> float:
    """Returns the chance of at least this total gain, if the sign of each block's net gain were a coin toss."""
    ways = Counter({0: 1})
    for gain in gains:
        ways = Counter({total + gain: n for total, n in ways.items()}) + Counter(
            {total - gain: n for total, n in ways.items()}
        )
    return sum(n for total, n in ways.items() if total >= sum(gains)) / ways.total()


def interval(wins: int, losses: int, cases: int) -> tuple[float, float]:
    """Returns Agresti and Min's 95% interval for the difference of paired proportions."""
    total = cases + 2
    difference = (wins - losses) / total
    margin = 1.96 * math.sqrt(((wins + losses + 1) / total - difference**2) / total)
    return round(max(-1.0, difference - margin), 3), round(min(1.0, difference + margin), 3)


def more_cases_needed(wins: int, losses: int, cases: int, error_rate: float) -> int | None:
    """Returns how many more cases would prove it, if they went as these did. None if a thousand would not."""
    if wins > losses:
        for more in range(5, 1001, 5):
            scale = (cases + more) / cases
            if sign_test(int(wins * scale), math.ceil(losses * scale)) <= error_rate:
                return more
    return None
