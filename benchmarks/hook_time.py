"""How long a host waits for each hook: `python benchmarks/hook_time.py`. It uses a scratch home and no host."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RUNS = 20
# Each turn-end hook starts a worker, which would otherwise compete with the next measurement.
PAUSE_SECONDS = 1.5


def measure(name: str, command: list[str], folder: Path, pause: float = 0) -> None:
    times = []
    for _ in range(RUNS):
        started = time.perf_counter()
        subprocess.run(command, cwd=folder, capture_output=True, check=True)
        times.append(1000 * (time.perf_counter() - started))
        time.sleep(pause)
    print(f"{name}: median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms")


def main(home: Path) -> None:
    search_path = os.environ["PATH"]
    os.environ.clear()
    os.environ.update(HOME=str(home), PATH=search_path)
    from self_evolve.hosts.common.plugin.marketplace import copy_marketplace

    plugin = copy_marketplace() / "self-evolve"
    os.environ["CLAUDE_PLUGIN_ROOT"] = str(plugin)
    project = home / "shop"
    subprocess.run(["git", "init", "-q", project], check=True)
    subprocess.run([sys.executable, "-m", "self_evolve", "work"], cwd=project, check=True)

    hook = ["sh", str(plugin / "hooks/run")]
    measure("turn end", [*hook, "turn-end"], project, PAUSE_SECONDS)
    measure("session start", [*hook, "session-start"], project)
    (project / ".omp").mkdir()
    log = [sys.executable, "-m", "self_evolve", "log", "--topic", "packages", "--area", "-", "Use pnpm."]
    subprocess.run(log, cwd=project, capture_output=True, check=True)
    measure("session start with a ledger", [*hook, "session-start"], project)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch).resolve())
