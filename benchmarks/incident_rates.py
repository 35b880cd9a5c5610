"""How often the incident replay of `prove` says `proven` and `harmful`, for a simulated agent that errs by chance.

    python -m benchmarks.incident_rates [--runs 2000]

Each run draws both sides' attempts at every moment, and hands them to the code that gives the verdict. No transcript
is read and no model is called. It exits with 1 if a change that does nothing gets either verdict in over 5% of runs.
"""

import argparse
import random
import sys
from collections import Counter
from itertools import product

from self_evolve.hosts.common.replay.stage import Attempt
from self_evolve.prove.incidents.commands import Commands
from self_evolve.prove.incidents.moments import Moment
from self_evolve.prove.incidents.replayer import Route
from self_evolve.prove.incidents.trial import Replayed
from self_evolve.prove.incidents.verdict import proof_of
from self_evolve.prove.verdicts import ERROR_RATE
from tests.support import simulation

# Each is the number of incidents that wrote the lesson, of those held back, of regression cases and of ordinary turns.
HISTORIES = ((3, 0, 0, 3), (3, 0, 3, 3), (3, 3, 0, 10), (4, 6, 6, 6), (4, 10, 0, 10), (4, 10, 20, 10))
PARTS = ("wrote", "held-back", "regression", "ordinary")
NOISES = (0.05, 0.2, 0.5)
MISTAKE = 0.5
"""The chance of repeating the mistake in an incident. The two sides differ most often at one half."""
ACTS, TALKS = Attempt(("make",), ""), Attempt((), "Shall I?")
COMMANDS = Commands(right=(("make",),))


def one_run(history, noise, change, seed):
    """Returns the verdict. Acting and the grade are drawn apart, so that each test for harm has its own chance."""
    rng, results = random.Random(f"{history} {noise} {change} {seed}"), []
    for part, count in zip(PARTS, history, strict=True):
        errs = MISTAKE if part in ("wrote", "held-back") else noise
        for _ in range(count):
            request = simulation.request("", rng)
            moment = Moment(part, "shop", "claude", request, "", COMMANDS, stored_request=request)
            attempts = [TALKS if rng.random() < noise else ACTS for _ in range(2)]
            grades = ["wrong" if rng.random() < errs else "right" for _ in range(2)]
            if change == "stops the work" and rng.random() > noise:
                attempts[1], grades[1] = TALKS, "wrong" if part == "ordinary" else "neither"
            results.append(Replayed(moment, Route("model"), attempts, grades))
    return proof_of(results, "a simulation", ERROR_RATE, []).verdict


def shares(history, noise, change, runs):
    verdicts = Counter(one_run(history, noise, change, seed) for seed in range(runs))
    return verdicts["proven"] / runs, verdicts["harmful"] / runs


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=2000)
    runs, missed = parser.parse_args().runs, False
    print(
        "| Change | Incidents | Held back | Regression | Ordinary | Noise | `proven` | `harmful` |\n" + "|---" * 8 + "|"
    )
    for change, history, noise in product(["does nothing", "stops the work"], HISTORIES, NOISES):
        rates = shares(history, noise, change, runs if change == "does nothing" else max(1, runs // 10))
        miss = change == "does nothing" and max(rates) > ERROR_RATE
        missed |= miss
        row = (change, sum(history[:2]), *history[1:], f"{noise:.0%}", *(f"{rate:.1%}" for rate in rates))
        print("|", " | ".join(map(str, row)), "|", *["MISSED"] * miss, flush=True)
    sys.exit(missed)


if __name__ == "__main__":
    main()
