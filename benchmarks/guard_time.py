"""What guards add to a tool call, against a bare Python start: `python benchmarks/guard_time.py`.

It accepts 50 guards in a scratch home, and runs the hook's command line as a host does. It fails if a target is missed.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RUNS = 60
UNCONCERNED, ANY = 2, 5
LONG_COMMIT = "git add -A && git commit -m \"$(cat <<'EOF'\n" + "Explain the change at length.\n" * 40 + 'EOF\n)"'


def accept_guards() -> None:
    from self_evolve.guards.rules import Guard
    from self_evolve.workflows import decide, guards
    from self_evolve.workflows.review import review

    wanted = [
        Guard(command="git commit --amend", say="Make a new commit.", always=True),
        Guard(command="git push", needs="make check", say="Check first."),
        *(Guard(command=f"git subcommand{n} --option", say="Do not.") for n in range(14)),
        *(Guard(command=f"tool{n} deploy", unless=("--dry-run",), say="Do not.") for n in range(14)),
        *(Guard(command=f"tool{n} publish", needs=f"make check{n}", say="Check first.") for n in range(5)),
        *(Guard(path=f"generated{n}/**/*.ts", say="Edit the schema.") for n in range(15)),
    ]
    for guard in wanted:
        shown = review(guards.add(guard, lambda *_: None).id)
        decide.approve(shown.id, shown.approve)


def main(home: Path) -> int:
    search_path = os.environ["PATH"]
    os.environ.clear()
    os.environ.update(HOME=str(home), PATH=search_path)
    from self_evolve.hosts.common.plugin.marketplace import copy_marketplace

    plugin, project = copy_marketplace() / "self-evolve", home / "shop"
    os.environ["CLAUDE_PLUGIN_ROOT"] = str(plugin)
    subprocess.run(["git", "init", "-q", project], check=True)
    os.chdir(project)
    accept_guards()
    hooks = json.loads((plugin / "hooks/hooks.json").read_text())["hooks"]

    def case(target: int, event: str, tool: str, *, stops: bool = False, **given: str) -> tuple:
        payload = {"session_id": "s", "cwd": str(project), "tool_name": tool, "tool_input": given}
        payload |= {"tool_response": {"stdout": "ok\n" * 500}} if event == "PostToolUse" else {}
        return target, ["sh", "-c", hooks[event][0]["hooks"][0]["command"]], json.dumps(payload).encode(), stops

    cases = {
        "A bare Python start": (1, [sys.executable, "-c", "pass"], b"", False),
        "A command that no guard concerns": case(UNCONCERNED, "PreToolUse", "Bash", command="ls -la | head"),
        "A long `git commit` that none stops": case(UNCONCERNED, "PreToolUse", "Bash", command=LONG_COMMIT),
        "An edit of 20 KB": case(UNCONCERNED, "PreToolUse", "Write", file_path="src/a.ts", content="line\n" * 4000),
        "After a command, with a `--needs` guard": case(UNCONCERNED, "PostToolUse", "Bash", command="ls -la"),
        "A call that is stopped": case(ANY, "PreToolUse", "Bash", stops=True, command="git commit --amend"),
    }
    times: dict[str, list[float]] = {name: [] for name in cases}
    for _ in range(RUNS):  # In turns, so that a busy moment falls on all alike.
        for name, (_, command, payload, stops) in cases.items():
            started = time.perf_counter()
            done = subprocess.run(command, input=payload, capture_output=True, check=True)
            times[name].append(1000 * (time.perf_counter() - started))
            assert (b'"deny"' in done.stdout) == stops, name
    medians = {name: statistics.median(found) for name, found in times.items()}
    ratios = {name: median / medians["A bare Python start"] for name, median in medians.items()}
    print("| Call | Median | Ratio | Target |\n|---|---|---|---|")
    for name, (target, *_) in cases.items():
        print(f"| {name} | {medians[name]:.0f} ms | {ratios[name]:.1f} | {target} |")
    return any(ratios[name] > target for name, (target, *_) in cases.items())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch).resolve()))
