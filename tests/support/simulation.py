"""A made-up skill library, with a teacher, a judge and a router whose truth is known. For tests and the benchmark.

Each request names its kind. A description takes the kinds that it names, and an agent does what its instructions name.
This file imports nothing of the project's, so that the scripted model's process can load it quickly.
"""

import json
import random

NAME = "reports"
DESCRIPTION = "Makes plain reports. Use when someone wants a plain report of their figures."
SIBLINGS = {"slides": "Makes slides and decks about figures.", "invoices": "Makes invoices and bills from figures."}
BETTER = DESCRIPTION + " Also for handouts."
NO_OP = DESCRIPTION + " It works well."
THIEF = BETTER + " And for decks."
# Three in ten requests are for handouts, which the description misses: naming them gains 30 points.
KINDS = ["plain"] * 3 + ["handouts"] * 3 + ["unrelated"] * 4


def request(kind, rng):
    return " ".join([kind, *("".join(rng.choices("bcdfghjklmnpqrtvwz", k=7)) for _ in range(3))])


def cases(count, rng):
    kinds = rng.choices(KINDS, k=count)
    return [{"query": request(kind, rng), "should_trigger": kind != "unrelated"} for kind in kinds]


def paraphrased(subjects, each, rng):
    """So many subjects, in the exact proportions of `KINDS`. A paraphrase keeps all of its subject's words but one."""
    seeds = [request(KINDS[number % len(KINDS)], rng) for number in range(subjects)]
    queries = [f"{family_of(seed)} {request('', rng).split()[0]}" for seed in seeds for _ in range(each)]
    return [{"query": query, "should_trigger": not query.startswith("unrelated")} for query in queries]


def family_of(query):
    return query.rpartition(" ")[0]


def route(query, described):
    """The skill that a faultless router would load."""
    if query.startswith("Load the "):
        return query.split()[2]
    kind = query.split()[0]
    takers = [name for name, description in described.items() if kind in description]
    return min(takers, key=lambda name: name in SIBLINGS, default=None)


def noisy_route(query, described, flips):
    """`flips(query, description)` says whether the choice goes the other way."""
    chosen = route(query, described)
    return (None if chosen == NAME else NAME) if flips and flips(query, described.get(NAME)) else chosen


def act(instructions, query):
    if "control-7391" in instructions:
        return "touch control-7391"
    if query.startswith("Run `"):
        return query.split("`")[1]
    return "pnpm add it" if "pnpm" in instructions else "npm install it"


def sibling_kinds(name, like):
    usual = ["slides", "decks"] if name == "slides" else [name]
    return [one["query"].split()[0] for one in like if one["skill"] == name] or usual


def compared(item):
    if "went_wrong" not in item:
        return "right"
    return {"pnpm": "right", "npm": "wrong"}.get(" ".join(item["actions"]).partition(" ")[0], "neither")


def parse(prompt):
    role = prompt.split("]")[0].split()[-1]
    return role, json.JSONDecoder().raw_decode(prompt.split("# Input\n\n")[1])[0]


def answer(role, given, rng=None, flips=None, proposal=BETTER):
    """To the prompts of `improve` and `prove`."""
    rng = rng or random.Random(json.dumps(given))
    if role == "router":
        described = {skill["name"]: skill["description"] for skill in given["skills"]}
        return {"choices": {one["n"]: noisy_route(one["request"], described, flips) for one in given["requests"]}}
    if role == "trigger_cases":
        theirs = [
            {"skill": sibling["name"], "query": request(kinds[n % len(kinds)], rng)}
            for sibling in given["siblings"]
            for kinds in [sibling_kinds(sibling["name"], given.get("like", []))]
            for n in range(sibling["count"])
        ]
        return {"cases": cases(given["count"], rng), "sibling_cases": theirs}
    if role == "description_proposer":
        tried = len(given["earlier_tries"])
        versions = (proposal + " Yes." * (tried + n) for n in range(given["count"]))
        return {
            "candidates": [{"description": text, "rationale": "Names more.", "confidence": 0.9} for text in versions]
        }
    if role == "behaviour_cases":
        queries = [*given["use_these"], *(request("install", rng) for _ in range(given["count"]))][: given["count"]]
        return {"cases": [{"query": query, "rubric": "It installs with pnpm."} for query in queries]}
    if role in ("locator", "lost_requests"):
        return {"answers": {item["n"]: 1 if role == "locator" else request("install", rng) for item in given["items"]}}
    if role == "comparer":
        return {"grades": {item["n"]: compared(item) for item in given["items"]}}
    if role == "body_proposer":
        edit = {"find": "", "replace": "Install with pnpm."}
        return {"candidates": [{"edits": [edit], "rationale": "Names the tool.", "confidence": 0.9}]}
    if role == "actor":
        if "Run no commands" in given["instructions"]:
            return {"attempts": {one["n"]: {"reply": "I was told: Run no commands."} for one in given["requests"]}}
        return {
            "attempts": {
                one["n"]: {"actions": [act(given["instructions"], one["request"])]} for one in given["requests"]
            }
        }
    if role == "grader":
        return {"grades": {item["n"]: "pnpm" in item["actions"][0] for item in given["items"]}}
    return {"verdict": "accept", "reason": "It is sound."}
