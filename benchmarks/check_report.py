"""Compares `report` with a count of the raw records, and its time with an offline `learn`, on the reference histories.

    python benchmarks/check_report.py SHARED [--json] [--once]

The count uses nothing of the product. Sessions and turns are those of the histories' own README. Each time is the best
of three, in CPU seconds, from an empty state.
"""

import json
import os
import re
import resource
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

RUNS = 1 if "--once" in sys.argv else 3
FIELDS = ("sessions", "turns", "tool_calls", "failed_tool_calls", "interrupts")
README_ROW = re.compile(r"^\| `([\w-]+)` \|.*?\|.*?\| (\d+) \| (\d+) \|", re.MULTILINE)
REFUSED = re.compile(r"The user doesn't want to (proceed|take this action)")
EXIT_CODE = re.compile(r"(?:Process exited with code|Exit code:|exit code|\"exit_code\":) ?(-?\d+)")


def claude_events(record):
    content = (record.get("message") or {}).get("content") or []
    for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
        if block["type"] == "tool_use":
            yield "tool_calls", block["id"]
        elif block["type"] == "tool_result" and block.get("is_error"):
            yield "interrupts" if REFUSED.search(str(block["content"])) else "failed_tool_calls", block["tool_use_id"]
        elif record["type"] == "user" and block.get("text", "").startswith("[Request interrupted by user]"):
            yield "interrupts", record["uuid"]


def codex_events(record):
    payload = record["payload"]
    kind, name = payload.get("type", ""), payload.get("call_id") or record["timestamp"]
    if record["type"] == "response_item" and kind.endswith("_call"):
        yield "tool_calls", name
    elif kind == "turn_aborted":
        yield "interrupts", name
    elif kind.endswith("_call_output") and (code := EXIT_CODE.search(str(payload["output"]))) and int(code[1]):
        yield "failed_tool_calls", name


def copilot_events(record):
    data = record["data"]
    if record["type"] == "tool.execution_start":
        yield "tool_calls", data["toolCallId"]
    elif record["type"] == "abort":
        yield "interrupts", record["id"]
    elif record["type"] == "tool.execution_complete":
        code = EXIT_CODE.search(str(data.get("result")))
        if not data["success"] or (code and int(code[1])):
            yield "failed_tool_calls", data["toolCallId"]


def records_in(path):
    for line in path.read_bytes().splitlines():
        with suppress(ValueError):  # Some published transcripts hold a line that was cut.
            yield json.loads(line)


def counted_in(home):
    """Counts each id once, since a resumed session copies its records."""
    readers = {".claude/projects": claude_events, ".codex/sessions": codex_events}
    readers[".copilot/session-state"] = copilot_events
    events = {
        event
        for folder, events_of in readers.items()
        for path in (home / folder).rglob("*.jsonl")
        for record in records_in(path)
        for event in events_of(record)
    }
    return {field: sum(kind == field for kind, _ in events) for field in FIELDS[2:]}


def timed(home, project, *arguments):
    times = []
    for _ in range(RUNS):
        with tempfile.TemporaryDirectory() as state:
            env = {"HOME": str(home), "PATH": os.defpath, "LANG": "C.UTF-8", "SELF_EVOLVE_HOME": state}
            command = [sys.executable, "-m", "self_evolve", *arguments, "--since", "all", "--json"]
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            printed = subprocess.check_output(command, cwd=project, env=env, stderr=subprocess.DEVNULL)
            times.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    return json.loads(printed), min(times)


def measure(shared, person, sessions, turns):
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch).resolve() / "home"
        unpack = [sys.executable, shared / "tools/unpack_history.py", person, home]
        project = subprocess.check_output(unpack, text=True).strip()
        report, seconds = timed(home, project, "report")
        _, learning = timed(home, project, "learn", "--offline")
        counted = {"sessions": int(sessions), "turns": int(turns), **counted_in(home)}
    return {"counted": counted, "reported": {name: report[name] for name in FIELDS}, "ratio": seconds / learning}


def main():
    shared = Path(sys.argv[1]).resolve()
    rows = README_ROW.findall((shared / "histories/README.md").read_text(encoding="utf-8"))
    results = {person: measure(shared, person, *counts) for person, *counts in rows}
    if "--json" in sys.argv:
        print(json.dumps(results))
        return
    print(f"Reported/counted: {', '.join(FIELDS)}; then the time against learn")
    for person, one in results.items():
        pairs = (f"{one['reported'][name]}/{one['counted'][name]}" for name in FIELDS)
        print(f"{person:12}", *(f"{pair:>10}" for pair in pairs), f"{one['ratio']:6.2f}")


if __name__ == "__main__":
    main()
