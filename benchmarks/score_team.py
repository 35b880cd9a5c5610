"""Has the five people of one repository share into one clone, and scores `team` against their keys.

    python benchmarks/score_team.py SHARED [--model SPEC] [--work FOLDER]

SHARED holds histories/ and tools/. `{person}` in SPEC becomes the name, or `team` for the joining. A newcomer with no
history runs `team`. FOLDER keeps the homes, so that the prompts of a later run are the same.
"""

import argparse
import json
import os
import re
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

from score_histories import output_of

PEOPLE = [f"cli-{letter}" for letter in "abcde"]
STOPPED, ASKED_FOR = "skip-slow-tests", "checks-before-done"
FILES = ".self-evolve/team"


def command_for(home, project, person, model):
    """Returns a function that runs the product as that person, from an empty state."""
    shutil.rmtree(home / "state", ignore_errors=True)
    shutil.rmtree(project / ".self-evolve", ignore_errors=True)
    env = {"HOME": str(home), "PATH": os.defpath, "LANG": "C.UTF-8", "SELF_EVOLVE_HOME": str(home / "state")}
    env |= {name: value for name, value in os.environ.items() if name == "SELF_EVOLVE_API_KEY"}
    env |= {"SELF_EVOLVE_MODEL": model.replace("{person}", person), "GIT_AUTHOR_EMAIL": f"{person}@example.org"}
    program = [sys.executable, "-m", "self_evolve"]
    return lambda *arguments: json.loads(output_of([*program, *arguments, "--json"], cwd=project, env=env))


def unpacked(shared, person, folder):
    if not (folder / "project").exists():
        folder.mkdir(parents=True, exist_ok=True)
        unpack = [sys.executable, shared / "tools/unpack_history.py", person, folder / "home"]
        (folder / "project").write_text(output_of(unpack).strip())
    return folder / "home", Path((folder / "project").read_text())


def shared_by(shared, person, work, model, key):
    """Returns the person's file, and for each rule in it the lessons of their key that share a session with it."""
    home, project = unpacked(shared, person, work / person)
    cli = command_for(home, project, person, model)
    cli("learn", "--since", "all")
    proposed = cli("share")
    if proposed["id"] is None:
        return None, {}
    approval = cli("review", proposed["id"])["approve"]
    cli("approve", proposed["id"], *(f"--{name.replace('_', '-')}={value}" for name, value in approval.items()))
    observations, taught = cli("inspect", "observations", "--all"), {}
    for entry in proposed["lessons"]:
        cited = {one["session"] for one in observations if one["lesson"] == entry["id"]}
        taught[entry["rule"]] = [lesson for lesson in key if cited & {one["session"] for one in lesson["evidence"]}]
    return Path(proposed["target"]), taught


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--model", default="offline")
    parser.add_argument("--work", type=Path)
    arguments = parser.parse_args()
    shared = arguments.shared.resolve()
    lines = {person: (shared / f"histories/{person}.key.jsonl").read_text().splitlines() for person in PEOPLE}
    keys = {person: [*map(json.loads, lines[person])] for person in PEOPLE}
    having = Counter(lesson["id"] for key in keys.values() for lesson in key)
    wanted = {one["id"] for key in keys.values() for one in key if one["grade"] == "must" and having[one["id"]] > 1}
    with tempfile.TemporaryDirectory() as scratch:
        work = (arguments.work or Path(scratch)).resolve()
        files = {person: shared_by(shared, person, work, arguments.model, keys[person]) for person in PEOPLE}
        home, clone = unpacked(shared, PEOPLE[0], work / "team")
        shutil.rmtree(home / ".claude/projects", ignore_errors=True)
        cli = command_for(home, clone, "team", arguments.model)
        (clone / FILES).mkdir(parents=True)
        for path in filter(None, (path for path, _ in files.values())):
            shutil.copy(path, clone / FILES)
        lessons = cli("team")

    def teaches(lesson):
        """Returns, for each person, the key's lessons that share their sessions and whose keywords are in a wording."""
        text = "\n".join(lesson["wordings"])
        near = ([one for rule in lesson["wordings"] for one in taught.get(rule, ())] for _, taught in files.values())
        return [{one["id"] for one in own if re.search("|".join(one["keywords"]), text, re.IGNORECASE)} for own in near]

    found, mixed = set(), 0
    for lesson in (one for one in lessons if one["people"] > 1):
        counts = Counter(name for names in teaches(lesson) for name in names)
        found |= {name for name, people in counts.items() if people > 1}
        is_mixed = len(known := [*filter(None, teaches(lesson))]) > 1 and not set.intersection(*known)
        mixed += is_mixed
        print(f"{lesson['people']} people, {dict(counts)}{' MIXED' * is_mixed}: {lesson['status']}", file=sys.stderr)
        print(*(f"    {rule}" for rule in lesson["wordings"]), sep="\n", file=sys.stderr)
    about = {one["id"]: set().union(*teaches(one)) for one in lessons}
    disagree = any(
        STOPPED in about[one["id"]] and ASKED_FOR in about[other] for one in lessons for other in one["conflicts"]
    )
    print(f"Shared `must` lessons found with two people or more: {len(found & wanted)} of {len(wanted)}")
    print(f"Missed: {', '.join(sorted(wanted - found))}")
    print(f"Joins of wordings that share no lesson of the key: {mixed} of {sum(one['people'] > 1 for one in lessons)}")
    print(f"The disagreement on the slow tests is shown: {disagree}")


if __name__ == "__main__":
    main()
