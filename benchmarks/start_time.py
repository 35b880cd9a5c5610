"""How long the quick commands take, against a bare Python start: `python benchmarks/start_time.py [SRC ...]`.

Each SRC is the `src` folder of a checkout; by default, this one's. Each gets a scratch home with one recommendation.
The runs take turns and the measure is processor time, so that other work on the machine affects them little and alike.
"""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from self_evolve.control.limits import DAY
from self_evolve.hosts.claude import sample
from self_evolve.hosts.common.history.sample import Conversation, Round

RUNS = 15
COMMANDS = ("status", "inbox", "--help")


def run(arguments: list[str], home: Path, source: Path) -> bytes:
    variables = {"HOME": str(home), "PATH": os.defpath, "PYTHONPATH": str(source), "LANG": "C.UTF-8"}
    return subprocess.run([sys.executable, *arguments], cwd=home, env=variables, capture_output=True, check=True).stdout


def fill(home: Path, source: Path) -> None:
    (home / "shop/.git").mkdir(parents=True)
    for number in range(3):
        rounds = (Round("Add a form"), Round("No, use pnpm, not npm."))
        sample.write(home, Conversation(f"s{number}", str(home / "shop"), time.time() - (number + 1) * DAY, rounds))
    assert json.loads(run(["-m", "self_evolve", "learn", "--offline", "--json"], home, source))["recommendations"]


def milliseconds(arguments: list[str], home: Path, source: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run(arguments, home, source)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1000 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def main(scratch: Path, sources: list[Path]) -> None:
    homes = {source: scratch / str(number) for number, source in enumerate(sources)}
    lines = {"bare Python": ["-c", "pass"]} | {command: ["-m", "self_evolve", command] for command in COMMANDS}
    for source, home in homes.items():
        fill(home, source)
    times: dict[tuple[Path, str], list[float]] = {(source, name): [] for source in sources for name in lines}
    for _ in range(RUNS):
        for (source, name), taken in times.items():
            taken.append(milliseconds(lines[name], homes[source], source))
    bare = statistics.median(one for source in sources for one in times[source, "bare Python"])
    print(f"bare Python: {bare:.1f} ms")
    for source in sources:
        print(source)
        for command in COMMANDS:
            median = statistics.median(times[source, command])
            print(f"  {command}: {median:.0f} ms, {median / bare:.1f} times")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(
            Path(folder).resolve(), [Path(one).resolve() for one in sys.argv[1:] or [Path(__file__).parents[1] / "src"]]
        )
