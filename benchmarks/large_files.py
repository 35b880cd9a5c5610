"""CPU time and peak memory of `learn`, `review` and `approve` beside ever larger skills, instruction files and ledgers.

Each figure is a multiple of the same command's at the first size, in the same run. Commands run with a scratch home
and a cleaned environment. It needs Linux or macOS.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from large_inputs import CASES, write_case

KILOBYTES = (40, 400, 4190)
"""A usual size, ten times that, and just under the limit of 4 MiB."""
# A child's peak memory starts at its parent's, so a small process in between starts the command.
MEASURED = """
import os, sys
_, status, used = os.wait4(os.posix_spawn(sys.executable, sys.argv[1:], os.environ), 0)
print(used.ru_utime + used.ru_stime, used.ru_maxrss * (1 if sys.platform == "darwin" else 1024), file=sys.stderr)
sys.exit(status != 0)
"""


class Cost(NamedTuple):
    seconds: float
    peak_bytes: float


def run(project: Path, *arguments: str) -> tuple[Cost, Any]:
    """Returns what the command cost, and its JSON."""
    environment = {"HOME": str(project.parent), "SELF_EVOLVE_HOME": str(project.parent / "state"), "PATH": os.defpath}
    command = [sys.executable, "-S", "-c", MEASURED, sys.executable, "-m", "self_evolve", *arguments, "--json"]
    done = subprocess.run(command, cwd=project, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{arguments[0]} failed:\n{done.stdout}{done.stderr}")
    return Cost(*map(float, done.stderr.split()[-2:])), json.loads(done.stdout)


def costs(case: str, kilobytes: int) -> list[Cost]:
    with tempfile.TemporaryDirectory() as folder:
        project = write_case(Path(folder).resolve(), case, 1000 * kilobytes)
        learn, _ = run(project, "learn", "--offline")
        review, shown = run(project, "review")
        flags = (f"--{name.replace('_', '-')}={value}" for name, value in shown["approve"].items())
        return [learn, review, run(project, "approve", shown["id"], *flags)[0]]


def rows(case: str, sizes: list[int]) -> Iterator[str]:
    first = costs(case, sizes[0])
    cells = (f"{one.seconds:.2f} s; {one.peak_bytes / 1e6:.0f} MB" for one in first)
    yield f"| {case.capitalize()} | {sizes[0]:,} KB | {' | '.join(cells)} |"
    for size in sizes[1:]:
        pairs = zip(costs(case, size), first, strict=True)
        cells = (f"{one.seconds / base.seconds:.1f}; {one.peak_bytes / base.peak_bytes:.1f}" for one, base in pairs)
        yield f"| | {size / sizes[0]:.0f} times | {' | '.join(cells)} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kilobytes", type=int, nargs="+", default=KILOBYTES)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES, metavar="CASE")
    options = parser.parse_args()
    costs("skill, one list", 1)  # Unmeasured, so that the program is compiled.
    print("| File | Size | `learn` | `review` | `approve` |\n" + "|---" * 5 + "|")
    for name in options.cases:
        for row in rows(name, options.kilobytes):
            print(row, flush=True)
