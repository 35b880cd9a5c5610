"""Full and read-only file systems, and those that lack something."""

import json
import sqlite3
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

from tests.support.product import snapshot, write_skill

pytestmark = pytest.mark.usefixtures("_mounts")
PAGE = 4096


def until_there_is_room(cli, folder, step, *arguments, **options):
    """Runs the command with ever more free space, and yields after each clear failure."""
    for free in count(0, step):
        done = cli.run(*arguments, "--json", fault=["nearly_full", str(folder), free], **options)
        assert "Traceback" not in done.stderr, done.stderr
        if done.returncode == 0:
            assert free, "It needed no space."
            return
        error = json.loads(done.stdout)["error"]
        assert error["code"] in ("STATE_UNWRITABLE", "WRITE_FAILED"), error
        assert (str(folder) in error["message"], "free space" in error["suggestion"]) == (True, True)
        yield error


def test_learn_on_a_full_disk_loses_and_doubles_nothing(cli, history, home):
    history.correct()
    for _ in until_there_is_room(cli, home, 10 * PAGE, "learn", "--since", "all"):
        assert cli("health")["state_problem"] is None
    assert [one["observations"] for one in cli.learn()] == [3]


@pytest.mark.parametrize("full", ["project", "state"])
def test_apply_on_a_full_disk_is_whole_or_absent_and_says_which(cli, history, project, full):
    skill = write_skill(project / ".claude/skills", "dependencies", "Adds packages.", "Some text.\n" * 500)
    history.correct()
    [edit] = cli.learn()
    before, after = snapshot(project), cli("review")["content"]
    for free in count(0, 2 * PAGE):
        fault = ["nearly_full", str(project if full == "project" else cli.state), free]
        done = cli.run(*cli.approval(edit), "--json", fault=fault)
        assert "Traceback" not in done.stderr, done.stderr
        if skill.read_text() == after:
            break
        assert json.loads(done.stdout)["error"]["code"] in ("STATE_UNWRITABLE", "WRITE_FAILED")
        assert snapshot(project) == before
    assert free
    assert [one["state"] for one in cli("inbox", "--all")] == ["applied"]
    cli("undo", edit["id"])
    assert snapshot(project) == before


def test_undo_on_a_full_or_read_only_disk_keeps_the_change_and_its_record(cli, history, project):
    write_skill(project / ".claude/skills", "dependencies", "Adds packages.", "Some text.\n" * 500)
    history.correct()
    before, edit = snapshot(project), cli.apply(cli.learn()[0])
    applied = snapshot(project)
    assert cli.error("undo", edit["id"], fault=["read_only", str(project)])["code"] == "WRITE_FAILED"
    for _ in until_there_is_room(cli, project, PAGE, "undo", edit["id"]):
        assert (snapshot(project), cli("inbox", "--all")[0]["state"]) == (applied, "applied")
    assert snapshot(project) == before


def test_a_purge_on_a_full_disk_is_finished_once_there_is_room(cli, pending, project):
    for _ in until_there_is_room(cli, cli.state, 16 * PAGE, "purge", "project", cwd=project):
        assert bool(cli("inbox")) == (b"pnpm" in cli.stored_bytes())
    assert b"pnpm" not in cli.stored_bytes()


def test_a_full_temporary_folder_is_named_and_the_turns_wait(cli, history, model, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    history.correct()
    error = cli.error("learn", env={"TMPDIR": scratch}, fault=["nearly_full", str(scratch), PAGE])
    assert (str(scratch) in error["message"], "free space" in error["suggestion"]) == (True, True), error
    assert [one["observations"] for one in cli.learn()] == [3]


def test_a_full_disk_leaves_no_half_of_a_ledger_line(cli, project):
    cli("log", "--topic", "one", "First.", cwd=project)
    ledger = project / ".omp/self-evolve/log.md"
    ledger.write_text(ledger.read_text().ljust(PAGE - 40, "\n"))
    before = ledger.read_text()
    for _ in until_there_is_room(cli, project, PAGE, "log", "--topic", "two", "Never push to main.", cwd=project):
        assert ledger.read_text() == before
    assert ledger.read_text().count("Never push to main.") == 1


def test_an_export_to_a_full_disk_says_so(cli, pending):
    assert list(until_there_is_room(cli, cli.state, 8 * PAGE, "export", "all"))


def test_a_full_disk_leaves_a_hosts_settings_as_they_were(cli, home, project, tmp_path, monkeypatch):
    (tmp_path / "copilot").touch(0o700)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    settings = project / ".github/copilot/settings.local.json"
    settings.parent.mkdir(parents=True)
    settings.write_text('{"model": "mine"}')
    before = snapshot(project)
    for _ in until_there_is_room(cli, project, PAGE, "install", "--project", cwd=project):
        assert snapshot(project) == before
    assert json.loads(settings.read_text())["enabledPlugins"]


@pytest.mark.parametrize("fault", [["read_only"], ["nearly_full", 0]])
def test_with_no_way_to_write_looking_works_and_changing_says_why_not(cli, pending, home, fault):
    blocked = {"fault": [fault[0], str(home), *fault[1:]]}
    assert cli("status", **blocked)["awaiting_decision"] == 1
    assert cli("review", **blocked)["id"] == pending["id"]
    for command in (["learn"], ["off"], ["export"], ["purge", "project"], cli.approval(pending)):
        error = cli.error(*command, **blocked)
        assert (error["code"], str(cli.state) in error["message"]) == ("STATE_UNWRITABLE", True)
    assert "cannot be written" in cli("work", **blocked)["stopped_by"]
    assert cli.apply(pending)["state"] == "applied"


def test_a_read_only_sandbox_sees_what_a_running_process_has_committed(cli, pending, home):
    with closing(sqlite3.connect(cli.state / "state.db")) as running:
        running.execute("SELECT * FROM settings").fetchall()
        cli("off")
        assert (cli.state / "state.db-wal").stat().st_size
        assert cli("status", fault=["read_only", str(home)])["automatic"] is False


def test_a_read_only_project_is_named_and_the_recommendation_waits(cli, pending, project):
    error = cli.error(*cli.approval(pending), fault=["read_only", str(project)])
    assert (error["code"], str(project) in error["message"]) == ("WRITE_FAILED", True)
    assert (
        cli.error("log", "--topic", "a", "b", cwd=project, fault=["read_only", str(project)])["code"] == error["code"]
    )
    assert cli.apply(pending)["state"] == "applied"


@pytest.mark.parametrize("lack", ["no_hard_links", "as_on_windows"])
def test_the_main_path_needs_no_hard_links_and_no_posix_calls(cli, history, project, lack):
    lacking = {"fault": [lack], "cwd": project}
    skill = write_skill(project / ".claude/skills", "dependencies", "Adds packages.")
    history.correct()
    history.correct("No, never commit to main.")
    cli("log", "--topic", "one", "First.", **lacking)
    found = cli("learn", "--since", "all", **lacking)["recommendations"]
    assert sorted(one["target"] == str(skill) for one in found) == [False, True]
    for one in found:
        before, shown = snapshot(project), cli("review", one["id"])
        cli(*cli.approval(one), **lacking)
        assert Path(one["target"]).read_text() == shown["content"]
        cli("undo", one["id"], **lacking)
        assert snapshot(project) == before
