"""CPU time and peak memory of the everyday commands, against a bare decode of the same history in the same run.

Commands run with a scratch state and a cleaned environment. It needs Linux or macOS.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import histories
from bare_decode import seconds_to_decode

from self_evolve.hosts.common.history.sample import Conversation, Round
from self_evolve.hosts.names import HOSTS

SYNC = ("sync", "--since", "all")
LEARN = ("learn", "--offline", "--since", "all")
DECODE = "bare decode"
DOCTOR = "doctor, 1,000 skills"
START = "bare Python start"
FIRST_SYNC = "first sync"
TARGETS = {
    FIRST_SYNC: 3,
    "sync, nothing new": 0.13,
    "sync, one appended turn": 0.25,
    "learn from nothing": 5,
    "status": 0.2,
    "inbox": 0.2,
    DOCTOR: 2,
}
"""Multiples of the bare decode, on 1 GB."""
CLAUDE_TARGETS = TARGETS | {FIRST_SYNC: 1.8}
# A child's peak memory starts at its parent's, so a small process in between starts the command.
MEASURED = """
import os, sys
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, used = os.wait4(os.posix_spawn(sys.executable, sys.argv[1:], os.environ, file_actions=quiet), 0)
print(used.ru_utime + used.ru_stime, used.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
sys.exit(status != 0)
"""


class Bench:
    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self.peak_bytes: dict[str, int] = defaultdict(int)

    def measure(self, name: str, home: Path, *arguments: str, fresh: bool = False) -> None:
        """Runs self-evolve with these arguments or, with none, a Python that does nothing."""
        state = self.scratch / "state"
        if fresh:
            shutil.rmtree(state, ignore_errors=True)
        environment = {"HOME": str(home), "SELF_EVOLVE_HOME": str(state), "PATH": os.defpath}
        program = ["-m", "self_evolve", *arguments] if arguments else ["-c", ""]
        command = [sys.executable, "-S", "-c", MEASURED, sys.executable, *program]
        done = subprocess.run(command, cwd=home, env=environment, capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(f"{name} failed:\n{done.stderr}")
        seconds, peak = done.stdout.split()
        self.seconds[name].append(float(seconds))
        self.peak_bytes[name] = max(self.peak_bytes[name], int(peak))

    def history(self, host: str, home: Path) -> None:
        self.seconds[DECODE].append(seconds_to_decode(home))
        self.measure(FIRST_SYNC, home, *SYNC, fresh=True)
        self.seconds[DECODE].append(seconds_to_decode(home))
        self.measure("sync, nothing new", home, *SYNC)
        with self.growing_session(host, home):
            self.measure("sync, one appended turn", home, *SYNC)
        self.seconds[DECODE].append(seconds_to_decode(home))
        self.measure("learn from nothing", home, *LEARN, fresh=True)
        self.measure("status", home, "status")
        self.measure("inbox", home, "inbox")
        self.measure("--help", home, "--help")
        self.measure(START, home)

    @contextmanager
    def growing_session(self, host: str, home: Path) -> Iterator[None]:
        """Adds a session of usual size, syncs it, and appends a turn. A session with a file of its own is removed."""
        author = histories.Author()
        rounds, started = [author.round() for _ in range(15)], time.time() - histories.DAY
        histories.write(host, home, Conversation("growing", str(home), started, tuple(rounds)))
        self.measure("sync, one new session", home, *SYNC)
        path = histories.write(host, home, Conversation("growing", str(home), started, (*rounds, Round("Go on"))))
        yield
        if path.suffix == ".jsonl":
            path.unlink()

    def print_table(self, targets: dict[str, float]) -> None:
        decode, start = statistics.median(self.seconds[DECODE]), statistics.median(self.seconds[START])
        print(
            "| Step | CPU seconds | Times the decode | Target | Times a Python start | Peak MB |\n" + "|---" * 6 + "|"
        )
        for name, runs in self.seconds.items():
            seconds, peak = statistics.median(runs), f"{self.peak_bytes[name] / 1e6:.0f}" if name != DECODE else ""
            target = targets.get(name, "")
            print(f"| {name} | {seconds:.3f} | {seconds / decode:.2f} | {target} | {seconds / start:.1f} | {peak} |")


def main(scratch: Path, options: argparse.Namespace) -> None:
    home = options.home.resolve() if options.home else scratch / "home"
    if not options.home:
        histories.write_history(options.host, home, options.megabytes * 1e6)
    library = scratch / "library"
    histories.write_skills(library, 1000)
    # With this link, all four hosts read the skills.
    (library / ".agents").symlink_to(library / ".claude")
    if options.lessons:
        histories.write_lessons(library, options.lessons)
    bench = Bench(scratch)
    # Unmeasured, so that the history is in the system's cache and the program is compiled.
    seconds_to_decode(home)
    Bench(scratch).measure("demo", home, "demo")
    for _ in range(options.runs):
        bench.history(options.host, home)
        bench.measure(DOCTOR, library, "doctor", "--host", ",".join(HOSTS))
        if options.lessons:
            bench.measure(f"learn, {options.lessons:,} lessons and 1,000 skills", library, *LEARN, fresh=True)
    bench.print_table(CLAUDE_TARGETS if options.host == "claude" else TARGETS)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--host", choices=HOSTS, default="claude")
    parser.add_argument("--megabytes", type=float, default=1000, help="the size of the history to write")
    parser.add_argument("--home", type=Path, help="a made-up home to use instead; a session is written into it")
    parser.add_argument("--lessons", type=int, default=0, help="also learn so many lessons beside 1,000 skills")
    parser.add_argument("--runs", type=int, default=3, help="the median is shown")
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder).resolve(), parser.parse_args())
