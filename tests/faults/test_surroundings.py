"""Closed streams, a reader that has left, no home folder, and a transcript with an odd working directory."""

import json
import shlex
import subprocess
import sys

import pytest

from tests.support.product import snapshot

ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0"}


def test_closed_input_is_no_terminal(cli, history):
    history.correct()
    closed = {"fault": ["closed", "stdin"]}
    assert "1 recommendation to review" in cli.text("learn", **closed)
    assert "To apply:" in cli.text("review", **closed)
    assert "needs a terminal" in cli.run("ui", **closed).stderr


def test_with_every_stream_closed_the_work_is_done(cli, history):
    history.correct()
    line = f"{shlex.quote(sys.executable)} -m self_evolve learn <&- >&- 2>&-"
    assert subprocess.run(line, shell=True, check=False).returncode == 0
    assert len(cli("inbox")) == 1


@pytest.mark.parametrize("command", ["status --json", "--version", "doctor --json", "--help", "inbox"])
def test_a_closed_pipe_is_silent(cli, command):
    done = cli.run(*command.split(), fault=["no_reader", 1])
    assert (done.returncode, done.stderr) == (0, "")


def test_a_closed_pipe_is_silent_as_python_exits(cli):
    with cli.start("status", "--json") as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 0)


def test_a_closed_pipe_neither_stops_the_work_nor_hides_a_failure(cli, history):
    history.correct()
    assert cli.run("learn", fault=["no_reader", 1, 2]).returncode == 0
    assert len(cli("inbox")) == 1
    assert cli.run("reject", "nothing", fault=["no_reader", 1, 2]).returncode == 1


@pytest.mark.skipif(sys.platform != "linux", reason="It needs /dev/full.")
def test_output_that_cannot_be_written_is_an_error(cli):
    done = cli.run("status", "--json", fault=["full_output"])
    assert (done.returncode, "could not be written: No space left" in done.stderr) == (1, True)


def test_no_home_is_a_plain_error(cli, home):
    for command in ("status", "learn", "doctor", "work", "uninstall"):
        error = cli.error(command, fault=["no_home"])
        assert (error["code"], "Set HOME" in error["suggestion"]) == ("NO_HOME", True)
    assert cli.error("status", env={"HOME": "relative"})["code"] == "NO_HOME"
    assert cli.error("status", env={"SELF_EVOLVE_HOME": "~no-such-user/state"})["code"] == "NO_HOME"
    assert cli.text("--version", fault=["no_home"]).startswith("self-evolve ")
    assert cli.text("session-start", "claude", fault=["no_home"]) == ""
    assert snapshot(home) == {}


def test_a_deleted_working_directory_is_named(cli, home):
    (home / "gone").mkdir()
    error = cli.error("doctor", cwd=home / "gone", fault=["deleted_working_directory"])
    assert error["message"] == "The working directory has been deleted."


def test_an_odd_working_directory_costs_only_its_session(cli, history, home):
    for odd in ("a\0b", "x" * 5000, "line\nbreak"):
        path = history.write("Add a chart", folder=home / "ODD")
        path.write_text(path.read_text().replace("ODD", json.dumps(odd)[1:-1]))
    history.write("Add a chart", folder=home / "a\0b", host="codex")
    history.correct()
    assert len(cli.learn()) == 1
    named = [one["message"] for host in cli("health")["hosts"] for one in host["problems"] if one["code"] == "NOT_TEXT"]
    assert ["null character" in message for message in named] == [True, True]


def test_a_folder_that_the_locale_cannot_spell_waits_for_one_that_can(cli, history):
    history.correct("No, use uv, not pip.", folder=history.project("café"))
    history.correct()
    learned = cli("learn", env=ASCII)
    assert (len(learned["recommendations"]), learned["newly_read"]["unreadable"]) == (1, 3)
    assert len(cli.learn()) == 2
    learned = cli("learn", env=ASCII)
    assert (len(learned["recommendations"]), "PYTHONUTF8=1" in learned["skipped_projects"][0]) == (2, True)
