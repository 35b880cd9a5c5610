"""An Undo that keeps later edits, killed at every step; and Apply and Undo on a disk that fills up as they write."""

import signal
from itertools import count
from pathlib import Path

import pytest

from tests.faults.killing import rows
from tests.faults.test_killed_writes import survives_every_kill
from tests.support import kinds
from tests.support.product import snapshot


@pytest.fixture
def shared_skill(cli, history):
    history.correct(host="codex")
    history.correct()
    history.correct("No, use uv, not pip.")
    return [cli.apply(one) for one in cli.learn_as_skills()]


@pytest.fixture
def move_and_edits(cli, days, project):
    move = cli.apply(kinds.move(cli, days, project))
    paths = [project / "CLAUDE.md", project / ".claude/skills/manners/SKILL.md"]
    for path in paths:
        path.write_text(path.read_text() + "- Mine.\n")
    return move, *paths


def test_a_killed_undo_of_the_first_of_two_changes_leaves_the_second_whole(cli, home, project, shared_skill):
    first, second = shared_skill
    _, after = survives_every_kill(cli, home, first, "undo", first["id"])
    assert after[Path(first["target"])].endswith(b"\n\n- Use uv, not pip.\n")
    cli("undo", second["id"])
    assert list(snapshot(project)) == [project / ".git"]


def test_a_killed_undo_in_two_edited_files_is_finished_in_both(cli, home, move_and_edits):
    move, rules, skill = move_and_edits
    _, after = survives_every_kill(cli, home, move, "undo", move["id"])
    assert (after[rules], kinds.BRIEF.encode() in after[skill], b"Mine" in after[skill]) == (b"- Mine.\n", True, True)


def test_an_edit_after_the_crash_does_not_hide_that_the_undo_was_written(cli, move_and_edits):
    move, rules, skill = move_and_edits
    for step in count(1):
        assert cli.run("undo", move["id"], fault=["kill_at_step", step]).returncode == -signal.SIGKILL
        if kinds.BRIEF not in rules.read_text():
            break
        cli("status")
    rules.write_text("- Mine, again.\n")
    assert [one["state"] for one in cli("inbox", "--all")] == ["undone"]
    assert (rules.read_text(), kinds.BRIEF in skill.read_text()) == ("- Mine, again.\n", True)


def test_an_undo_whose_second_file_cannot_be_written_changes_neither(cli, project, move_and_edits):
    move, _, skill = move_and_edits
    before = snapshot(project)
    skill.parent.chmod(0o500)
    assert (cli.error("undo", move["id"])["code"], snapshot(project)) == ("WRITE_FAILED", before)
    skill.parent.chmod(0o700)
    assert cli("undo", move["id"])["state"] == "undone"


def test_an_error_after_the_write_names_the_file_and_the_way_back(cli, pending):
    def first_error_that_changed_the_file(command):
        was_there = target.exists()
        for size in range(32 << 10, 128 << 10, 8 << 10):
            error = cli.error(*command(), fault=["limit_file_size", size])
            if target.exists() != was_there:
                return error
            assert "No skill or instruction file was changed" in error["message"]
        raise AssertionError

    target = Path(pending["target"])
    error = first_error_that_changed_the_file(lambda: cli.approval(pending))
    assert (error["code"], f"{target} was changed" in error["message"]) == ("STATE_UNWRITABLE", True)
    assert error["suggestion"].endswith(f"self-evolve undo {pending['id']}")
    cli("status")
    error = first_error_that_changed_the_file(lambda: ["undo", pending["id"]])
    assert f"{target} was changed by this Undo" in error["message"]
    cli("status")
    assert rows(cli, f"SELECT state FROM recommendations WHERE id = '{pending['id']}'") == [("undone",)]
