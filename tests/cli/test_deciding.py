"""`apply`, deciding on several at once, and walking the queue."""

import sys
import time
from pathlib import Path

import pytest

from self_evolve.workflows.inbox import queue
from tests.support.product import DAY, write_skill
from tests.support.terminal import Terminal

RULES = ("Keep prices in whole cents.", "Answer in British English.", "Never edit the vendor folder.")


@pytest.fixture
def ids(cli, history, project):
    """Three recommendations for one instruction file, in the order of the inbox."""
    history.write("Add a feature")
    for rule in RULES:
        cli("add", rule, cwd=project)
    return [item["id"] for item in cli("inbox")]


def at_terminal(folder, *arguments):
    return Terminal([sys.executable, "-m", "self_evolve", *arguments], folder)


def see(terminal, text, **options):
    terminal.wait_until(lambda: terminal.has_drawn(text), text, **options)


def states(cli, ids):
    found = {item["id"]: item["state"] for item in cli("inbox", "--all")}
    return [found[one] for one in ids]


@pytest.mark.parametrize(("key", "state"), [("y", "applied"), ("\r", "pending")])
def test_apply_shows_the_diff_and_writes_only_on_yes(cli, pending, project, key, state):
    with at_terminal(project, "apply", pending["id"][:4]) as terminal:
        see(terminal, "Apply it?")
        assert (terminal.has_drawn("+- Use pnpm, not npm."), Path(pending["target"]).exists()) == (True, False)
        terminal.wait_until(terminal.has_exited, "the end", repeating=key)
    assert (states(cli, [pending["id"]]), Path(pending["target"]).exists()) == ([state], state == "applied")


def test_apply_asks_for_the_folder_of_a_first_global_skill(cli, history, project, home):
    history.write("Add a feature")
    added = cli("add", RULES[0], "--global", "--as", "skill", cwd=project)
    assert cli.error("apply", added["id"])["code"] == "CREATION_ROOT_NEEDED"
    with at_terminal(project, "apply", added["id"]) as terminal:
        see(terminal, "A number")
        terminal.press("1\r")
        see(terminal, "Apply it?")
        terminal.wait_until(terminal.has_exited, "the end", repeating="y")
    [skill] = (home / ".claude/skills").glob("*/SKILL.md")
    assert RULES[0] in skill.read_text()


def test_apply_fails_and_writes_nothing_where_it_cannot_ask_a_person(cli, pending, project, monkeypatch):
    piped = cli.run("apply", pending["id"])
    assert (piped.returncode, "+- Use pnpm, not npm." in piped.stdout, "Apply it?" in piped.stdout) == (1, True, False)
    assert cli.error("apply", pending["id"])["code"] == "NEEDS_TERMINAL"
    assert f"self-evolve apply {pending['id']}" in cli.text("review")
    with monkeypatch.context() as patch:
        patch.setenv("CLAUDECODE", "1")
        with at_terminal(project, "apply", pending["id"]) as terminal:
            see(terminal, "agent's shell", repeating="y")
    assert not Path(pending["target"]).exists()
    cli("reject", pending["id"])
    assert cli.error("apply", pending["id"])["code"] == "WRONG_STATE"


def test_reject_takes_one_several_or_all(cli, ids):
    assert cli("snooze", ids[2])["state"] == "snoozed"
    assert [one["id"] for one in cli("reject", ids[0], ids[0][:6], "--reason", "No")] == ids[:1]
    assert f"{ids[1]}  " in cli.text("reject", "--all")
    assert states(cli, ids) == ["rejected", "rejected", "snoozed"]
    assert cli("reject", "--all") == []
    assert cli("reject", ids[2])["state"] == "rejected"


def test_snooze_takes_ids_or_all_and_then_a_length(cli, ids):
    def days():
        until = {one.id: one.snoozed_until for one in queue()}
        return [max(0, round((until[one] - time.time()) / DAY)) for one in ids]

    assert (len(cli("snooze", *ids[:2])), days()) == (2, [1, 1, 0])
    assert (len(cli("snooze", "--all", "3d")), days()) == (1, [1, 1, 3])
    assert (cli("snooze", ids[0], "1w")["id"], days()) == (ids[0], [7, 1, 3])
    assert (len(cli("snooze", *ids[1:], "2d")), days()) == (2, [7, 2, 2])


def test_a_bad_word_among_several_changes_nothing(cli, ids):
    cli.apply({"id": ids[2]})
    for arguments, code in [
        (["reject", ids[0], "nothing", ids[1]], "NOT_FOUND"),
        (["reject", *ids], "WRONG_STATE"),
        (["snooze", ids[0], "nothing", "1w"], "NOT_FOUND"),
        (["snooze", *ids[:2], "soon"], "INVALID_FLAG"),
        (["snooze", ids[0], "5"], "INVALID_FLAG"),
        (["reject", ids[0], "--all"], "INVALID_FLAG"),
        (["snooze"], "MISSING_FLAG"),
    ]:
        assert cli.error(*arguments)["code"] == code, arguments
    assert states(cli, ids) == ["pending", "pending", "applied"]


def test_review_walks_the_queue_and_later_changes_build_on_earlier_ones(cli, ids, project):
    assert cli("review")["id"] == ids[0]
    with at_terminal(project, "review") as terminal:
        for place, key in enumerate("ana", 1):
            see(terminal, f"{place} of 3")
            terminal.press(f"{key}\r")
        see(terminal, "Still in your inbox: 1 recommendation.")
    assert states(cli, ids) == ["applied", "pending", "applied"]
    assert sum(rule in (project / "CLAUDE.md").read_text() for rule in RULES) == 2


def test_quitting_ends_the_walk(cli, ids, project):
    with at_terminal(project, "review") as terminal:
        see(terminal, "Your choice")
        terminal.press("q\r")
        see(terminal, "Still in your inbox: 3 recommendations.")
        assert not terminal.has_drawn("2 of 3")


def test_improve_takes_the_skill_as_a_word(cli, project):
    write_skill(project / ".claude/skills", "notes", "Takes notes. Use when asked for minutes.")
    errors = {name: cli.error("improve", name, cwd=project) for name in ("notes", "absent")}
    assert errors == {name: cli.error("improve", "--skill", name, cwd=project) for name in errors}
    assert errors["notes"]["code"] != errors["absent"]["code"]
    assert cli.error("improve", "notes", "--skill", "other", cwd=project)["code"] == "INVALID_FLAG"
