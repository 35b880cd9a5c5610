"""Times `team` on the files of 50, 100 and 200 people with 100 lessons each, as a multiple of the first.

    python benchmarks/team_time.py

Half of each person's lessons are common ones, in one of three wordings. The rest are theirs alone.
"""

import json
import os
import random
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

WORDINGS = [
    "Always validate the {} before saving the {}.",
    "Validate the {} before saving the {}",
    "Never skip the {} of a {}.",
]


def made_up_word(chance):
    return "".join(chance.choice("bdfgklmnprtvz") + chance.choice("aiou") for _ in range(4))


def cpu_seconds(people, scratch):
    chance, project = random.Random(0), Path(scratch, str(people))
    (project / ".self-evolve/team").mkdir(parents=True)
    common = [(made_up_word(chance), made_up_word(chance)) for _ in range(500)]
    for person in range(people):
        subjects = chance.sample(common, 50) + [(made_up_word(chance), made_up_word(chance)) for _ in range(50)]
        rules = (chance.choice(WORDINGS).format(*subject) for subject in subjects)
        lessons = [{"rule": rule, "kind": "correction", "times": 2, "sessions": 2} for rule in rules]
        (project / f".self-evolve/team/p{person}.json").write_text(json.dumps({"format": 1, "lessons": lessons}))
    env = {"HOME": f"{project}-home", "PATH": os.defpath, "LANG": "C.UTF-8"}
    Path(env["HOME"]).mkdir()
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    subprocess.run(
        [sys.executable, "-m", "self_evolve", "team", "--json"], cwd=project, env=env, check=True, capture_output=True
    )
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before


def main():
    with tempfile.TemporaryDirectory() as scratch:
        times = {people: cpu_seconds(people, scratch) for people in (50, 100, 200)}
    for people, seconds in times.items():
        print(f"{people} people: {seconds:.1f} s of CPU, {seconds / times[50]:.1f} times")


if __name__ == "__main__":
    main()
