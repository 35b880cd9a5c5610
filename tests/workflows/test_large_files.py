"""Work grows in step with a skill, an instruction file or a ledger. It is counted in calls, not timed."""

import json
import os
import pstats
import subprocess
import sys

import pytest

from benchmarks.large_inputs import LEDGER, SKILL, write_case
from self_evolve.skills.reading import MAX_BYTES


def calls_to_learn(home, case, size):
    project, profile = write_case(home, case, size), home / "profile"
    command = [sys.executable, "-m", "cProfile", "-o", profile, "-m", "self_evolve", "learn", "--offline", "--json"]
    env = {**os.environ, "HOME": str(home), "SELF_EVOLVE_HOME": str(home / "state")}
    done = subprocess.run(command, cwd=project, env=env, capture_output=True, check=True)
    assert json.loads(done.stdout)["recommendations"]
    return pstats.Stats(str(profile)).total_calls


@pytest.mark.slow
@pytest.mark.parametrize(
    ("case", "step"),
    [
        ("skill, one list", 20_000),
        ("instructions, many sections", 20_000),
        ("ledger, 20 topics", 20_000),
        ("ledger, a topic a line", 10_000),
        ("ledger, every topic ready", 3000),
    ],
)
def test_more_of_a_file_costs_the_same_however_long_it_is_already(tmp_path, case, step):
    calls = [calls_to_learn(tmp_path / str(steps), case, steps * step) for steps in (1, 2, 3)]

    assert calls[2] - calls[1] < 1.1 * (calls[1] - calls[0])


@pytest.mark.parametrize(
    ("case", "name", "heading"),
    [("skill, one list", SKILL, "\n## Rules\n\n"), ("instructions, one list", "CLAUDE.md", "")],
)
def test_a_long_file_gains_one_rule_and_gets_its_bytes_back(cli, home, case, name, heading):
    path = write_case(home, case, 160_000) / name
    before, added = path.read_text(), f"{heading}- Don't use poetry here. Always use hatch to run things.\n"
    [item] = cli.learn()
    shown = cli("review", item["id"])["diff"].splitlines()[2:]
    assert [line for line in shown if line[0] in "+-"] == [f"+{line}" for line in added.splitlines()]
    cli.apply(item)
    assert path.read_text() == before + added
    cli("undo", item["id"])
    assert path.read_text() == before


def test_a_change_may_not_take_a_file_past_the_limit_and_one_past_it_is_refused(cli, home):
    path = write_case(home, "instructions, one list", 100) / "CLAUDE.md"
    path.write_text("x" * (MAX_BYTES - 1) + "\n")
    assert cli.learn() == []
    [lesson] = cli("inspect", "eligibility")
    assert "past the limit of 4 MiB" in cli.error("draft", lesson["id"], "--offline")["message"]
    path.write_text("x" * MAX_BYTES + "\n")
    error = cli.error("draft", lesson["id"], "--offline")
    assert "larger than 4 MiB" in error["message"]
    assert error["suggestion"].startswith("Shorten the file")


def test_of_very_many_topics_the_fullest_are_lessons_and_the_person_is_told(cli, home):
    project = write_case(home, "ledger, a topic a line", 80_000)
    ledger = project / LEDGER
    ledger.write_text("- 2025-01-01 | use-pnpm | - | Use pnpm, not npm.\n" * 3 + ledger.read_text())
    learned = cli("learn", "--offline", cwd=project)
    assert "Use pnpm, not npm." in [item["title"] for item in learned["recommendations"]]
    assert "Only the 1,000 with the most lines" in learned["ledger_problems"][0]
    assert len(cli("inspect", "eligibility")) == 1001

    ledger.write_text("x" * MAX_BYTES + "\n")
    assert "larger than 4 MiB" in cli("learn", "--offline", cwd=project)["ledger_problems"][0]
