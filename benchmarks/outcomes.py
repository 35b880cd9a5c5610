"""How often `outcomes` says `helped`, on simulated sessions, when it is checked after every one of them.

python -m benchmarks.outcomes [RUNS]
"""

import random
import sys

from self_evolve.learn.lessons import OBSERVATIONS_NEEDED
from self_evolve.outcome.verdict import Opportunity, baseline_of, judge

CHECKS = 300
ROWS = {
    "no effect": [(rate, rate, history) for rate in (0.05, 0.2, 0.5, 0.9) for history in (10, 40, 200)],
    "real effect": [(0.9, 0.05, 10), (0.5, 0.05, 10), (0.5, 0.05, 40), (0.2, 0.0, 40), (0.2, 0.05, 200)],
}


def sessions(chance, rate, count, start):
    return [Opportunity(start + n, True, int(chance.random() < rate)) for n in range(count)]


def verdicts(seed, before, after, history, *, spike=0, repaired=False, checks=CHECKS):
    """Every verdict that one change ever gets. As in life, only a history with enough incidents leads to a change."""
    chance, seen = random.Random(seed), []
    while sum(one.incidents for one in seen) < OBSERVATIONS_NEEDED:
        seen = sessions(chance, before, history, 0) + sessions(chance, 0.9, spike, history)
    applied = [len(seen)]
    baseline, found = baseline_of(seen, applied), set()
    for _ in range(checks):
        seen += sessions(chance, after, 1, len(seen))
        verdict, _ = judge(baseline, seen[applied[-1] :])
        found.add(verdict)
        if repaired and verdict == "not-helping" and len(applied) == 1:
            applied.append(len(seen))
            baseline = baseline_of(seen, applied)
    return found


def share(verdict, runs, *arguments, **options):
    return sum(verdict in verdicts(seed, *arguments, **options) for seed in range(runs)) / runs


def main(runs):
    rows = [(name, row, {}) for name, listed in ROWS.items() for row in listed]
    rows += [("no effect, spike of 8", (rate, rate, 40), {"spike": 8}) for rate in (0.05, 0.2)]
    rows += [("no effect, repaired", (rate, rate, 40), {"repaired": True}) for rate in (0.05, 0.2, 0.5)]
    print(f"{'':24}before  after  history  ever helped  ever not-helping  ever worse")
    for name, row, options in rows:
        found = [verdicts(seed, *row, **options) for seed in range(runs)]
        helped, failing, worse = (sum(v in one for one in found) / runs for v in ("helped", "not-helping", "worse"))
        print(f"{name:24}{row[0]:6.0%}{row[1]:7.0%}{row[2]:9}{helped:13.1%}{failing:18.1%}{worse:12.1%}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 500)
