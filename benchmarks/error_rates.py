"""How often `improve` says `proven`, against a simulated host and judge that flip their choice at random.

    python -m benchmarks.error_rates [--runs 500]

Each run is the whole command, in this process, on a fresh state and a fresh 40-query eval set. Only the model and the
host are simulated (tests/support/simulation.py). It exits with 1 if a target is missed.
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
from pathlib import Path
from unittest.mock import patch

from self_evolve.cli.main import main as command
from self_evolve.skills.document import parse
from tests.support import simulation

CHANGES = {"no-op": simulation.NO_OP, "30-point gain": simulation.BETTER, "gain, but steals": simulation.THIEF}
NOISES = (0.05, 0.10, 0.20)
MOST_CALLS = 150


class Simulated:
    """The model and every stage of one run."""

    destination = "a simulation"

    def __init__(self, proposal, noise, rng):
        self.proposal, self.noise, self.rng = proposal, noise, rng
        self.counted = 0

    def complete(self, prompt, **_):
        self.counted += 1
        return json.dumps(simulation.answer(*simulation.parse(prompt), self.rng, self.noise, self.proposal))

    def open_stage(self, _host, skills):
        return nullcontext(SimulatedStage(self, {skill.name: parse(skill.content).description for skill in skills}))


class SimulatedStage:
    def __init__(self, world, described):
        self.world, self.described = world, described

    def why_hidden(self, _name):
        return ""

    def route(self, queries):
        self.world.counted += len(queries)
        chosen = (simulation.noisy_route(query, self.described, self.world.noise, self.world.rng) for query in queries)
        return [(name,) if name else () for name in chosen]


def one_run(change, noise, seed):
    rng = random.Random(f"{change} {noise} {seed}")
    world, printed = Simulated(CHANGES[change], noise, rng), io.StringIO()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for name, description in {simulation.NAME: simulation.DESCRIPTION, **simulation.SIBLINGS}.items():
            Path("skills", name).mkdir(parents=True)
            Path("skills", name, "SKILL.md").write_text(f"---\nname: {name}\ndescription: {description}\n---\n")
        Path("evals.json").write_text(json.dumps(simulation.cases(40, rng)))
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
            command()
    result = json.loads(printed.getvalue())
    assert result.get("llm_calls") == world.counted, result
    assert result["deployed"] == (result["verdict"] == "proven"), result
    return result["verdict"], result["llm_calls"]


def misses_target(change, noise, proven):
    if change == "no-op":
        return proven > 0.05
    return noise == 0.05 and (proven < 0.70 if change == "30-point gain" else proven > 0.01)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=500)
    runs, missed = parser.parse_args().runs, False
    print("| Change | Flips | `proven` | `harmful` | Mean calls | Most calls |\n|---|---|---|---|---|---|")
    with ProcessPoolExecutor() as pool:
        for change, noise in ((change, noise) for change in CHANGES for noise in NOISES):
            results = pool.map(one_run, [change] * runs, [noise] * runs, range(runs), chunksize=10)
            verdicts, calls = zip(*results, strict=True)
            proven, harmful = (verdicts.count(verdict) / runs for verdict in ("proven", "harmful"))
            miss = misses_target(change, noise, proven) or max(calls) > MOST_CALLS
            missed |= miss
            row = (change, f"{noise:.0%}", f"{proven:.1%}", f"{harmful:.1%}", f"{sum(calls) / runs:.0f}", max(calls))
            print("|", " | ".join(map(str, row)), "|", *["MISSED"] * miss, flush=True)
    sys.exit(missed)


if __name__ == "__main__":
    main()
