"""Apply and Undo of each kind of change, killed at every step."""

import json
import random
import re

import pytest

from tests.faults.killing import Killing, files_outside_state, rows
from tests.support import simulation
from tests.support.product import write_skill


@pytest.fixture
def new_linked_skill(cli, history):
    history.correct(times=2, host="codex")
    history.correct(times=2)
    return cli.learn_as_skills()[0], {"+SKILL.md", "+link"}


@pytest.fixture
def edit(cli, history, project):
    write_skill(project / ".claude/skills", "dependencies", "Adds packages.")
    history.correct()
    return cli.learn()[0], {"~SKILL.md"}


@pytest.fixture
def new_instruction_file(cli, history):
    history.correct()
    return cli.learn()[0], {"+CLAUDE.md"}


@pytest.fixture
def promoted_draft(cli, project):
    for number in range(3):
        cli("log", "--topic", "use-pnpm", f"Use pnpm in folder {number}.", cwd=project)
    return cli("inbox")[0], {"+SKILL.md", "-SKILL.md"}


@pytest.fixture
def package(cli, project, model):
    skill = write_skill(project / ".claude/skills", "reports", simulation.DESCRIPTION, "See setup.md.\n\nBe brief.\n")
    skill.with_name("setup.md").write_bytes(b"Install things.\r\n")
    (project / "evals.json").write_text(json.dumps(simulation.cases(40, random.Random(1))))
    edits = [("setup.md", "things", "with pnpm"), ("SKILL.md", "Be brief.", "Be very brief.")]
    edits = [{"file": file, "find": old, "replace": new} for file, old, new in edits]
    model.answer(body_proposer={"candidates": [{"edits": edits}]})
    result = cli("search-run", "--skill", "reports", "--eval-set", "evals.json", "--dry-run", cwd=project)
    return {"id": result["winner_candidate_id"]}, {"~SKILL.md", "~setup.md"}


@pytest.fixture
def only_a_link(cli, history, project):
    write_skill(project / ".claude/skills", "reports", "Makes reports. Use when asked for a report.")
    history.correct(times=1, host="codex")
    cli.learn()
    cli.run("doctor", "--fix", cwd=project)
    return cli("inbox")[0], {"+link"}


def came_back(cli, sessions, *hosts):
    """Applies the next recommendation, and has its correction made again in each of these hosts."""
    cli.apply(cli.learn_as_skills()[0])
    for host in hosts:
        sessions.corrected(2, host=host)


@pytest.fixture
def deletion(cli, days):
    days.corrected(2)
    days.corrected(2, host="codex")
    came_back(cli, days, *["claude"] * 3)
    cli("outcomes", "--auto-rollback")
    return next(one for one in cli("inbox") if one["title"].startswith("Undo")), {"-SKILL.md", "-link"}


@pytest.fixture
def rename(cli, days):
    days.corrected(2)
    days.corrected(2, host="codex")
    came_back(cli, days, "codex", "codex")
    return cli.learn()[0], {"+SKILL.md", "+link", "-SKILL.md", "-link"}


@pytest.fixture
def move(cli, days):
    days.corrected()
    came_back(cli, days, "claude", "claude")
    came_back(cli, days, "claude", "claude")
    return cli.learn()[0], {"+CLAUDE.md", "-SKILL.md"}


def differences(old, new):
    """Of files and links: + added, - removed, ~ changed."""
    return {
        ("+" if path not in old else "~" if path in new else "-") + (path.name if isinstance(held, bytes) else "link")
        for path, held in (old | new).items()
        if held is not False and old.get(path) != new.get(path)
    }


def settled(cli, home, recommendation):
    """After one more command."""
    cli("status")
    stored = (
        "SELECT id, state FROM recommendations WHERE state NOT IN ('pending', 'superseded') ORDER BY id",
        f"SELECT state FROM recommendations WHERE id = '{recommendation['id']}'",
        "SELECT recommendation, request FROM regression_cases ORDER BY 1, 2",
        "SELECT message FROM activity WHERE action IN ('applied', 'undone')",
    )
    return files_outside_state(cli, home), [rows(cli, query) for query in stored]


def survives_every_kill(cli, home, recommendation, *command):
    old = settled(cli, home, recommendation)
    killing = Killing(cli, home, *command)
    new, ends = settled(cli, home, recommendation), []
    for step in killing.at_each_step():
        left = files_outside_state(cli, home)
        for path in left.keys() | old[0].keys():
            is_temporary = re.fullmatch(r"\..*\.tmp", path.name)
            assert is_temporary or left.get(path) in (old[0].get(path), new[0].get(path)), (step, path)
        end = settled(cli, home, recommendation)
        ends.append(end[1][1] == new[1][1])
        assert end == (new if ends[-1] else old), step
    assert (ends[0], ends[-1], ends) == (False, True, sorted(ends))
    return old[0], new[0]


KINDS = [
    *("new_instruction_file", "new_linked_skill", "edit", "promoted_draft", "package"),
    *("only_a_link", "deletion", "rename", "move"),
]


@pytest.mark.parametrize("kind", KINDS)
def test_each_file_is_old_or_new_and_the_next_command_settles_the_rest(cli, home, request, kind):
    recommendation, expected = request.getfixturevalue(kind)
    before, applied = survives_every_kill(cli, home, recommendation, *cli.approval(recommendation))
    assert differences(before, applied) == expected
    assert survives_every_kill(cli, home, recommendation, "undo", recommendation["id"]) == (applied, before)
