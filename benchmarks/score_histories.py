"""Scores `learn` on real histories against their keys, through the real command line in scratch homes.

    python benchmarks/score_histories.py SHARED [--model SPEC] [--judge COMMAND] [--people NAME ...] [--work FOLDER]

SHARED holds histories/ and tools/. With no --model, the offline reader is scored. COMMAND gets a prompt on stdin and
prints a large model's answer; without one, fitness is not measured. `{person}` in SPEC or COMMAND becomes the name.
FOLDER keeps the homes, so that the prompts of a later run are the same, and each person's reviews.json.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

SHOWN = ("title", "summary", "why", "cause", "target", "diff", "notes")


def output_of(command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    if done.returncode:
        sys.exit(f"{shlex.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def learn(shared, person, folder, model):
    """From an empty state. Returns the reviews in the inbox's order, and the counts of the run."""
    home, state, project = folder / "home", folder / "state", folder / "project"
    if not project.exists():
        project.write_text(output_of([sys.executable, shared / "tools/unpack_history.py", person, home]).strip())
    shutil.rmtree(state, ignore_errors=True)
    env = {"HOME": str(home), "PATH": os.defpath, "LANG": "C.UTF-8", "SELF_EVOLVE_HOME": str(state)}
    env |= {name: value for name, value in os.environ.items() if name == "SELF_EVOLVE_API_KEY"}
    env["SELF_EVOLVE_MODEL"] = model.replace("{person}", person)

    def cli(*arguments):
        command = [sys.executable, "-m", "self_evolve", *arguments, "--json"]
        return json.loads(output_of(command, cwd=project.read_text(), env=env))

    learned = cli("learn", "--since", "all")
    sent = re.findall(r"Sent ([\d,]+) characters", json.dumps(cli("activity", "1000")))
    counts = {
        "turns": learned["covered"]["turns"],
        "calls": learned["llm_calls"],
        "characters": sum(int(size.replace(",", "")) for size in sent),
    }
    return [cli("review", item["id"]) for item in learned["recommendations"]], counts


def count_fit(reviews, judge):
    shown = [
        {"n": n, **{key: review[key] for key in SHOWN}, "evidence": [one["excerpt"] for one in review["evidence"]]}
        for n, review in enumerate(reviews, 1)
    ]
    prompt = Path(__file__).with_name("judge.txt").read_text() + "\n" + json.dumps(shown, indent=1, ensure_ascii=False)
    grades = json.loads(output_of(shlex.split(judge), input=prompt))["grades"]
    return len({grade["n"] for grade in grades if grade["fit"] and 1 <= grade["n"] <= len(reviews)})


def score(shared, person, work, arguments):
    folder = work / person
    folder.mkdir(parents=True, exist_ok=True)
    reviews, counts = learn(shared, person, folder, arguments.model)
    (folder / "reviews.json").write_text(json.dumps(reviews, indent=1))
    key = shared / f"histories/{person}.key.jsonl"
    scored = json.loads(output_of([sys.executable, shared / "tools/score_history.py", key, folder / "reviews.json"]))
    if arguments.judge and reviews:
        counts["fit"] = count_fit(reviews, arguments.judge.replace("{person}", person))
    print(f"{person}: {scored['must_found']} of {scored['must']} must lessons", file=sys.stderr)
    for review in reviews:
        mark = " (not in the key)" if review["title"] in scored["not_in_key"] else ""
        print(f"  {review['title']}{mark}", file=sys.stderr)
    return Counter(counts | {name: value for name, value in scored.items() if isinstance(value, int)})


def table(total, is_judged):
    def share(some, of):
        return f"{total[some]} of {total[of]} ({total[some] / max(1, total[of]):.0%})"

    thousands = max(1, total["turns"]) / 1000
    return {
        "Recommendations that are in the key": share("in_key", "recommendations"),
        "Traps recommended": total["traps"],
        "`must` failures found": share("must_failures_found", "must_failures"),
        "All `must` lessons found": share("must_found", "must"),
        "Fit to apply unedited": share("fit", "recommendations") if is_judged else "not measured",
        "Per 1,000 turns": f"{total['calls'] / thousands:.0f} calls, {total['characters'] / thousands:,.0f} characters",
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--model", default="offline")
    parser.add_argument("--judge")
    parser.add_argument("--people", nargs="+")
    parser.add_argument("--work", type=Path)
    parser.add_argument("--json", action="store_true", help="print the totals in place of the table")
    arguments = parser.parse_args()
    shared = arguments.shared.resolve()
    known = sorted(path.name.removesuffix(".key.jsonl") for path in shared.glob("histories/*.key.jsonl"))
    if unknown := sorted(set(arguments.people or ()) - set(known)) or not known:
        sys.exit(f"{shared}/histories has no key for {', '.join(unknown) if known else 'anyone'}. Check the folder.")
    with tempfile.TemporaryDirectory() as scratch:
        work = (arguments.work or Path(scratch)).resolve()
        total = Counter()
        for person in arguments.people or known:
            total.update(score(shared, person, work, arguments))
    if arguments.json:
        print(json.dumps(total))
        return
    reader = "Offline" if arguments.model == "offline" else "With a model"
    print(f"| Over {total['turns']:,} turns | {reader} |\n|---|---|")
    for name, value in table(total, arguments.judge).items():
        print(f"| {name} | {value} |")


if __name__ == "__main__":
    main()
