"""State that the release with format 2 made, with the drafts and the consent of that time."""

import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from self_evolve.hosts.common.history.sample import Round, Step
from tests.store.released.format_2_history import write_history
from tests.support.product import ScriptedModel
from tests.support.terminal import Terminal

KEPT = {"Use pnpm, not npm.", "Read the failing test before you change it."}


@pytest.fixture
def released(cli, home):
    write_history(home)
    cli.state.mkdir(parents=True, mode=0o700)
    script = Path(__file__).with_name("released").joinpath("format-2.sql").read_text()
    with closing(sqlite3.connect(cli.state / "state.db")) as db:
        db.executescript(script.replace("{HOME}", str(home)))
        db.execute("PRAGMA journal_mode = WAL")
        return {found for (found,) in db.execute("SELECT id FROM recommendations")}


def test_its_drafts_open_and_can_be_applied(cli, released):
    inbox = cli("inbox")
    assert {one["id"] for one in inbox} == released
    [rule] = [one for one in inbox if one["title"] == "Use pnpm, not npm."]
    assert Path(cli.apply(rule)["target"]).read_text().endswith("- Use pnpm, not npm.\n")


def test_drafts_that_todays_rules_would_not_make_are_superseded_unless_the_person_worded_them(cli, released):
    before = {one["title"]: one["id"] for one in cli("inbox")}
    assert {"Fix it properly.", "Run `pip install ruff` instead of `ruff`."} < before.keys()
    after = {one["title"]: one["id"] for one in cli.learn("--offline")}
    assert after.keys() == {
        *KEPT,
        "Run `python3` instead of `python`.",
        "If `ruff` is not installed, run `pip install ruff`.",
    }
    assert [after[title] for title in KEPT] == [before[title] for title in KEPT]
    assert cli("review", before["Fix it properly."])["state"] == "superseded"
    assert cli("review", before["Run `pip install ruff` instead of `ruff`."])["state"] == "superseded"
    assert "rename the workspace" not in str(cli("inspect", "observations", "--all"))


def test_they_are_superseded_even_if_their_transcripts_are_gone(cli, released, home):
    shutil.rmtree(home / ".claude/projects")
    assert {one["title"] for one in cli.learn("--offline")} == KEPT


@pytest.fixture
def scripted(released, tmp_path, monkeypatch, cli):
    """The model that the person had agreed to."""
    scripted = ScriptedModel(tmp_path / "model")
    program = tmp_path / "bin/my-model"
    program.parent.mkdir()
    program.write_text(f"#!/bin/sh\nexec {scripted.spec.removeprefix('command:')}\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(program.parent), prepend=":")
    monkeypatch.setenv("SELF_EVOLVE_HOME", str(cli.state))
    return scripted


def test_no_error_line_is_sent_until_the_person_has_agreed_anew(cli, scripted, history):
    assert "no output is sent unless you agree" in " ".join(cli.run("learn", "--since", "all").stderr.split())
    assert scripted.prompts("drafter")
    assert not any(": command not found" in prompt.replace("FAILED:", "") for prompt in scripted.prompts())
    cli("model", "command:my-model")
    history.write(Round("Build", (Step("make", "make: command not found"),)), session="later")
    cli.learn()
    assert "untrusted output: make: command not found" in scripted.prompts("reader")[-1]


@pytest.mark.parametrize(("key", "answer"), [("y", "sent"), ("n", "refused")])
def test_at_a_terminal_the_person_is_asked_once(cli, scripted, home, key, answer):
    with Terminal([sys.executable, "-m", "self_evolve", "learn", "--since", "all"], home) as terminal:
        terminal.wait_until(lambda: terminal.has_drawn("Send error lines too?"), "the question")
        terminal.press(f"{key}\r")
        terminal.wait_until(terminal.has_exited, "the end of the run")
    assert cli("model")["error_lines"] == answer
    assert ("untrusted output: python" in scripted.prompts("reader")[0]) == (answer == "sent")
