"""Scores a reader on a file of labelled turns, through the real command line in a scratch home.

    python benchmarks/score_reader.py TURNS.jsonl [--model SPEC] [--lang en] [--source OWNER/REPO]

Each line needs `source`, `session`, `previous`, `text` and `label`, and may have `lang`, `stratum` and `topic`.
A turn labelled `correction` or `rule` is a positive. Precision and recall are over the natural stratum.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from datetime import datetime
from pathlib import Path

from self_evolve.hosts.claude.sample import write
from self_evolve.hosts.common.history.sample import SECONDS_PER_ROUND, Conversation, Round

REQUIRED = ("source", "session", "previous", "text", "label")


def read_turns(path):
    turns = []
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").split("\n"), 1):
        try:
            turn = json.loads(line) if line.strip() else None
        except ValueError as error:
            sys.exit(f"{path}, line {number}: not JSON ({error}). Each line must be one object.")
        if turn is None:
            continue
        if not isinstance(turn, dict) or any(field not in turn for field in REQUIRED):
            sys.exit(f"{path}, line {number}: each turn needs {', '.join(REQUIRED)}.")
        turns.append(turn)
    return turns


def write_history(home, turns):
    """One project for each source. Returns the turns by their time, which is how observations name them."""
    sessions = defaultdict(list)
    for turn in turns:
        sessions[turn["source"], turn["session"]].append(turn)
    projects = {source: home / f"project{n}" for n, source in enumerate(dict.fromkeys(key[0] for key in sessions))}
    clock = int(time.time()) - 2 * SECONDS_PER_ROUND * (len(turns) + len(sessions))
    by_time = {}
    for number, ((source, _), said) in enumerate(sessions.items()):
        (projects[source] / ".git").mkdir(parents=True, exist_ok=True)
        # A sample that begins in the middle of a session needs a round to carry the reply before it.
        typed = (["go on"] if said[0]["previous"] else []) + [turn["text"] for turn in said]
        replies = [*(turn["previous"] or "Done." for turn in said), "Done."][-len(typed) :]
        rounds = tuple(Round(text, reply=reply) for text, reply in zip(typed, replies, strict=True))
        write(home, Conversation(f"session{number}", str(projects[source]), clock, rounds))
        for place, turn in enumerate(said, len(typed) - len(said)):
            by_time[clock + place * SECONDS_PER_ROUND] = turn
        clock += (len(typed) + 1) * SECONDS_PER_ROUND
    return by_time


def run(home, model, *arguments):
    kept = {name: value for name, value in os.environ.items() if name in ("PATH", "SELF_EVOLVE_API_KEY")}
    environment = {**kept, "HOME": str(home), "SELF_EVOLVE_HOME": str(home / "state"), "SELF_EVOLVE_MODEL": model}
    command = [sys.executable, "-m", "self_evolve", *arguments, "--json"]
    done = subprocess.run(command, env=environment, cwd=home, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stdout or done.stderr)
    return json.loads(done.stdout)


def score(by_time, observations, language):
    lessons = defaultdict(set)
    for found in observations:
        if found["kind"] == "correction":
            lessons[found["lesson"]].add(round(datetime.fromisoformat(found["at"]).timestamp()))
    flagged = set().union(*lessons.values())
    natural = {at for at, turn in by_time.items() if turn.get("stratum", "natural") == "natural"}
    scored = {at for at in natural if language in (None, by_time[at].get("lang"))}
    positive = {at for at in scored if by_time[at]["label"] in ("correction", "rule")}
    topics = {at: (turn["source"], turn["topic"]) for at, turn in by_time.items() if turn.get("topic")}
    repeated = {topic for topic, count in Counter(topics.values()).items() if count >= 3}
    grouped = [Counter(map(topics.get, times)) for lesson, times in lessons.items() if lesson]
    found = {topic for counts in grouped for topic in repeated if counts[topic] >= max(3, counts.total() / 2)}
    return {
        "turns": len(scored),
        "positives": len(positive),
        "flagged": len(flagged & scored),
        "precision": round(len(flagged & positive) / max(1, len(flagged & scored)), 3),
        "recall": round(len(flagged & positive) / max(1, len(positive)), 3),
        "repeated_lessons": len(repeated),
        "repeated_lessons_found": len(found),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("turns", type=Path)
    parser.add_argument("--model", default="offline", help="offline, URL#MODEL or command:CMD")
    parser.add_argument("--lang", help="score only the turns in this language")
    parser.add_argument("--source", action="append", help="use only this source's turns; may be repeated")
    options = parser.parse_args()
    turns = [turn for turn in read_turns(options.turns) if turn["source"] in (options.source or [turn["source"]])]
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        by_time = write_history(home, turns)
        learned = run(home, options.model, "learn", "--since", "all")
        result = score(by_time, run(home, options.model, "inspect", "observations", "--all"), options.lang)
    titles = [item["title"] for item in learned["recommendations"]]
    print(json.dumps({**result, "calls": learned["llm_calls"], "recommendations": titles}, indent=2))


if __name__ == "__main__":
    main()
