"""How often `improve` says `proven` and `harmful`, against a simulated host and judge that flip their choice by chance.

    python -m benchmarks.error_rates [--runs 200] [--flips 0.05 0.2]

Each run is the whole command, in this process, on a fresh state and a fresh eval set. Only the model and the host are
simulated (tests/support/simulation.py). It exits with 1 if a target is missed.
"""

import argparse
import io
import json
import os
import random
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir, nullcontext, redirect_stderr, redirect_stdout, suppress
from functools import partial
from itertools import product
from pathlib import Path
from unittest.mock import patch

from self_evolve.cli.run import run_command
from self_evolve.skills.document import parse
from tests.support import simulation

CHANGES = {"no-op": simulation.NO_OP, "30-point gain": simulation.BETTER, "gain, but steals": simulation.THIEF}
NOISES = ("independent", "family", "repeatable")
# Each is a change, and the subjects and paraphrases of its eval set.
SETS = (
    ("no-op", 50, 2),
    ("no-op", 10, 10),
    ("30-point gain", 50, 1),
    ("30-point gain", 50, 2),
    ("gain, but steals", 50, 1),
)
MOST_CALLS = 150


def flipper(noise, chance, rng):
    """Independent flips are drawn for each call. The others are fixed for a description and a family, or a query."""
    salt = rng.random()

    def flips(query, description):
        if noise == "independent" or query.startswith("Load the "):
            return rng.random() < chance
        text = simulation.family_of(query) if noise == "family" else query
        return random.Random(f"{salt} {text} {description}").random() < chance

    return flips


class Simulated:
    """The model and every stage of one run."""

    destination = "a simulation"

    def __init__(self, proposal, flips, rng):
        self.proposal, self.flips, self.rng = proposal, flips, rng
        self.counted = 0

    def complete(self, prompt, **_):
        self.counted += 1
        return json.dumps(simulation.answer(*simulation.parse(prompt), self.rng, self.flips, self.proposal))

    def open_stage(self, _host, skills):
        return nullcontext(SimulatedStage(self, {skill.name: parse(skill.content).description for skill in skills}))


class SimulatedStage:
    def __init__(self, world, described):
        self.world, self.described = world, described

    def why_hidden(self, _name):
        return ""

    def route(self, queries):
        self.world.counted += len(queries)
        chosen = (simulation.noisy_route(query, self.described, self.world.flips) for query in queries)
        return [(name,) if name else () for name in chosen]


def one_run(change, subjects, each, noise, chance, seed):
    rng = random.Random(f"{change} {subjects} {each} {noise} {chance} {seed}")
    world, printed = (
        Simulated(CHANGES[change], flipper(noise, chance, rng), rng),
        io.TextIOWrapper(io.BytesIO(), write_through=True),
    )
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for name, description in {simulation.NAME: simulation.DESCRIPTION, **simulation.SIBLINGS}.items():
            Path("skills", name).mkdir(parents=True)
            Path("skills", name, "SKILL.md").write_text(f"---\nname: {name}\ndescription: {description}\n---\n")
        Path("evals.json").write_text(json.dumps(simulation.paraphrased(subjects, each, rng)))
        Path("claude").touch(mode=0o700)
        arguments = f"self-evolve improve --skill-path skills/{simulation.NAME} --eval-set evals.json --yes".split()
        with (
            patch.dict(os.environ, {"HOME": f"{scratch}/home", "PATH": scratch}, clear=True),
            patch("self_evolve.prove.options.open_model", lambda _: world),
            patch("self_evolve.hosts.replay.open_stage", world.open_stage),
            patch("sys.argv", arguments),
            redirect_stdout(printed),
            redirect_stderr(io.StringIO()),
            suppress(SystemExit),
        ):
            run_command()
    result = json.loads(printed.buffer.getvalue())
    assert result.get("llm_calls") == world.counted, result
    assert result["deployed"] == (result["verdict"] == "proven"), result
    return result["verdict"], result["llm_calls"]


def misses_target(change, chance, proven, harmful):
    if change == "gain, but steals":
        return chance == 0.05 and proven > 0.01
    return harmful > 0.05 or (proven > 0.05 if change == "no-op" else chance == 0.05 and proven < 0.85)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--flips", type=float, nargs="+", default=[0.05, 0.20])
    given, missed = parser.parse_args(), False
    print("| Change | Eval set | Flips | Noise | `proven` | `harmful` | Mean calls | Most calls |\n" + "|---" * 8 + "|")
    with ProcessPoolExecutor() as pool:
        for (change, subjects, each), chance, noise in product(SETS, given.flips, NOISES):
            results = pool.map(partial(one_run, change, subjects, each, noise, chance), range(given.runs), chunksize=10)
            verdicts, calls = zip(*results, strict=True)
            proven, harmful = (verdicts.count(verdict) / given.runs for verdict in ("proven", "harmful"))
            miss = misses_target(change, chance, proven, harmful) or max(calls) > MOST_CALLS
            missed |= miss
            rates = (f"{proven:.1%}", f"{harmful:.1%}", f"{sum(calls) / given.runs:.0f}", max(calls))
            row = (change, f"{subjects} × {each}", f"{chance:.0%}", noise, *rates)
            print("|", " | ".join(map(str, row)), "|", *["MISSED"] * miss, flush=True)
    sys.exit(missed)


if __name__ == "__main__":
    main()
