"""A model for tests. It saves each prompt, and answers as answers.json says for the prompt's role.

An answer is a JSON value, a string to print as it is, "fail", "hold" (the default answer, once released), or a list of
those for successive calls. By default the reader reports the turns that mention pnpm, the draft is accepted,
and simulation.py answers the rest. One draft or one verdict stands for every lesson in the prompt.
"""

import json
import os
import runpy
import sys
import time
from pathlib import Path

folder, prompt = Path(sys.argv[1]), sys.stdin.read()
role = prompt.split("]")[0].split()[-1]
earlier = len(list(folder.glob(f"*{role}.prompt")))
saving = folder / "saving"
saving.write_text(prompt)
saving.rename(folder / f"{len(list(folder.glob('*.prompt'))):04}-{role}.prompt")
with (folder / "calls").open("a") as calls:
    settings = (os.environ[f"SELF_EVOLVE_{name}"] for name in ("TIER", "MODEL_NAME", "EFFORT"))
    print(role, *filter(None, settings), file=calls)
simulation = runpy.run_path(str(Path(__file__).with_name("simulation.py")))
given = simulation["parse"](prompt)[1]


def default():
    if role == "consolidator":
        return {"lessons": []}
    if role == "guard":
        return {"guards": []}
    if role not in ("reader", "drafter", "critic"):
        return simulation["answer"](role, given)
    if role == "critic":
        return {"verdict": "accept", "reason": "The person asked for it."}
    if role == "drafter":
        return {
            "action": "new-skill",
            "title": "Install with pnpm.",
            "skill": "adding-dependencies",
            "description": "Covers the package manager. Use when adding a dependency.",
            "lines": ["Install packages with `pnpm`."],
        }
    turns = [turn["n"] for turn in given["turns"] if "pnpm" in turn["typed"]]
    known = next((lesson["id"] for lesson in given["known_lessons"] if "pnpm" in lesson["rule"]), None)
    rule = "Use pnpm instead of npm."
    return {"findings": [{"kind": "correction", "turns": turns, "known": known, "rule": rule, "general": True}]}


answer = json.loads((folder / "answers.json").read_text()).get(role)
if isinstance(answer, list):
    answer = answer[earlier] if earlier < len(answer) else None
if answer == "fail":
    sys.exit("The provider is down.")
while answer == "hold" and not (folder / "released").exists():
    time.sleep(0.02)
if answer in (None, "hold"):
    answer = default()
if isinstance(answer, dict) and role == "drafter" and "action" in answer:
    answer = {"drafts": [{"lesson": one["lesson"], **answer} for one in given["lessons"]]}
if isinstance(answer, dict) and role == "critic" and "verdict" in answer:
    answer = {"verdicts": [{"lesson": one["lesson"], **answer} for one in given["drafts"]]}
print(answer if isinstance(answer, str) else json.dumps(answer))
