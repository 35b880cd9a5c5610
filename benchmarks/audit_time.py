"""Times the audit of a 1,000-line instruction file in a repository of 100,000 files, against one listing of them.

    python benchmarks/audit_time.py

The audit's time is that of `doctor` there, less that of `doctor` in an empty repository. Each is the best of five.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FILES, LINES, RUNS = 100_000, 1000, 5
WORDS = ["cart", "price", "order", "refund", "stock", "invoice", "coupon", "parcel", "ledger", "tariff"]
LISTING = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]


def make_repository(root, env):
    chance = random.Random(0)
    names = [f"packages/p{n // 1000}/src/m{n // 20}/{chance.choice(WORDS)}_{n}.py" for n in range(FILES)]
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    (root / "Makefile").write_text("".join(f"{word}:\n" for word in WORDS))
    lines = []
    for number in range(LINES // 10):
        first, second, third = (name.split("/") for name in chance.sample(names, 3))
        topic = [f"{word}{number}" for word in chance.sample(WORDS, 6)]
        lines += [f"## {topic[0].title()}", "", f"The {topic[1]} code is in `{'/'.join(first)}`.", ""]
        lines += [
            f"- `{second[-1]}`: the {topic[2]}",
            f"- Always check the {topic[3]} with `make {chance.choice(WORDS)}`.",
        ]
        lines += [f"- Never change a {topic[4]} by hand.", f"- Keep each {topic[5]} short.", ""]
        lines += [f"See `{'/'.join(third[:-1])}/{'gone_' * (number % 10 == 0)}{third[-1]}`."]
    (root / "CLAUDE.md").write_text("\n".join(lines))
    subprocess.run(["git", "add", "."], cwd=root, env=env, check=True)


def seconds(command, folder, env):
    times = []
    for _ in range(RUNS):
        start = time.perf_counter()
        subprocess.run(command, cwd=folder, env=env, check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - start)
    return min(times)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch).resolve()
        env = {"HOME": str(home), "PATH": os.defpath, "LANG": "C.UTF-8"}
        (home / ".claude").mkdir()
        for name in ("empty", "large"):
            subprocess.run(["git", "init", "-q", name], cwd=home, env=env, check=True)
        make_repository(home / "large", env)
        doctor = [sys.executable, "-m", "self_evolve", "doctor", "--json"]
        listing = seconds(LISTING, home / "large", env)
        start_up = seconds(doctor, home / "empty", env)
        audit = seconds(doctor, home / "large", env) - start_up
    print(f"Listing {listing:.2f} s, start-up {start_up:.2f} s, audit {audit:.2f} s: {audit / listing:.1f} listings")


if __name__ == "__main__":
    main()
