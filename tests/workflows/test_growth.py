"""Work grows in step with the history, and prompts do not grow with it. Work is counted in calls, not timed."""

import json
import os
import pstats
import random
import subprocess
import sys
from itertools import product

import pytest

from self_evolve.hosts.common.history.sample import Round, Step
from self_evolve.text.index import TermIndex
from tests.support import simulation
from tests.support.product import PNPM, write_skill

pytestmark = pytest.mark.slow

WORDS = ["".join(letters) for letters in product("bdfgklmnprtvz", "aiou", "bdgkmptz", "aou", "x")]
random.Random(1).shuffle(WORDS)


def words(number):
    """Four that no other number has."""
    return WORDS[4 * number : 4 * number + 4]


def add_skill(home, number):
    name, subject = words(number)[2:]
    write_skill(home / ".claude/skills", name, f"Use for {subject}.", f"- Never put {name} into {subject}.\n")


def add_lesson_and_skill(history, number):
    wanted, unwanted, *_ = words(number)
    folder = history.project(f"shop{number % 2}")
    for _ in range(3):
        history.write("Go on", f"No, use {wanted}, not {unwanted}.", "Which skill says so?", folder=folder)
    add_skill(history.home, number)


def add_turns_that_repeat(history, number):
    fix = (Step("python build.py", "python: command not found"), Step("python3 build.py"))
    routine = (Step("make dist"), Step("twine upload dist"), Step("gh release create"))
    for task in words(number):
        opening = Round(f"Never add semicolons. Look at {task}", fix)
        history.write(opening, PNPM, Round("Publish the quarterly bundle", routine))


def calls_to_learn(folder):
    folder.mkdir()
    profile = folder / "profile"
    command = [sys.executable, "-m", "cProfile", "-o", profile, "-m", "self_evolve", "learn", "--offline", "--json"]
    done = subprocess.run(command, env={**os.environ, "SELF_EVOLVE_HOME": str(folder)}, capture_output=True, check=True)
    return pstats.Stats(str(profile)).total_calls, json.loads(done.stdout)["recommendations"]


@pytest.mark.parametrize(("add", "drafted"), [(add_lesson_and_skill, 75), (add_turns_that_repeat, 4)])
def test_more_history_costs_the_same_however_much_there_is_already(history, tmp_path, add, drafted):
    calls = []
    for first in (0, 25, 50):
        for number in range(first, first + 25):
            add(history, number)
        made, recommendations = calls_to_learn(tmp_path / f"state-{first}")
        calls.append(made)

    assert len(recommendations) == drafted
    assert calls[2] - calls[1] < 1.05 * (calls[1] - calls[0])


def test_a_common_word_brings_up_only_the_latest_items_and_a_rare_one_all_of_its_own():
    index = TermIndex()
    for number in range(5000):
        index.add(frozenset({"test", f"rare{number}"}), number)

    assert index.near(frozenset({"test", "rare7"})) == [7, *range(4800, 5000)]


def test_no_prompt_grows_with_the_number_of_lessons_or_skills(cli, history, model, home, project, monkeypatch):
    monkeypatch.chdir(project)
    (project / "evals.json").write_text(json.dumps(simulation.cases(40, random.Random(1))))

    def longest_prompts(numbers, skill):
        rules = [f"Use {words(number)[0]}, not {words(number)[1]}." for number in numbers]
        findings = [{"kind": "correction", "turns": [n], "rule": rule} for n, rule in enumerate(rules, 1)]
        for number in numbers:
            add_skill(home, number)
        model.answer(reader=[{"findings": findings}, {"findings": []}])
        history.write(*rules)
        history.write(*(f"Task {number:03}" for number in numbers))
        cli.learn()
        lessons = cli("inspect", "eligibility")
        assert len(lessons) == numbers.stop
        cli.run("draft", next(one["id"] for one in lessons if one["title"] == rules[0]))
        path = write_skill(project / ".claude/skills", skill, simulation.DESCRIPTION)
        cli.run("improve", "--skill-path", path, "--eval-set", "evals.json", "--dry-run")
        longest = {}
        for saved in model.folder.glob("*.prompt"):
            role = saved.stem.partition("-")[2]
            longest[role] = max(longest.get(role, 0), saved.stat().st_size)
            saved.unlink()
        return longest

    before, after = longest_prompts(range(100), "reports"), longest_prompts(range(100, 200), "figures")

    assert {"reader", "drafter", "critic", "router", "description_proposer", "trigger_cases"} <= after.keys()
    after.pop("consolidator")  # It compares the lessons with each other, so it lists up to 250 of them.
    assert {role: size for role, size in after.items() if size > 1.1 * before[role]} == {}
