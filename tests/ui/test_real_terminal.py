"""The real command on a real screen."""

import re
import shutil
import signal
import sys
from pathlib import Path

import psutil
import pytest

from self_evolve.workflows import learn
from tests.support.processes import eventually, running_in
from tests.support.product import PNPM, snapshot
from tests.support.tmux import Tmux

pytestmark = pytest.mark.slow

EDITOR = """#!/bin/sh
printf 'sed expression: '
read -r expression
sed "$expression" "$2" > "$2.new" && mv "$2.new" "$2"
"""


@pytest.fixture
def start(tmp_path, home):
    if not shutil.which("tmux"):
        pytest.skip("TMUX IS NOT INSTALLED, so the control center was not tested on a real screen.")

    def on_screen(*arguments):
        then = 'trap : INT; "$@"; echo "It ended with $?."; read -r _'
        return Tmux(tmp_path, ["sh", "-c", then, "-", sys.executable, "-m", "self_evolve", *arguments], home, (80, 24))

    return on_screen


@pytest.fixture
def editor(tmp_path, monkeypatch):
    program = tmp_path / "my editor"
    program.write_text(EDITOR)
    program.chmod(0o700)
    monkeypatch.setenv("EDITOR", f"'{program}' --wait")


def edit(terminal, key, expression, then, meanwhile=lambda: None):
    terminal.press(key)
    terminal.see("sed expression:")
    meanwhile()
    terminal.type(f"{expression}\n")
    terminal.see(then)


def test_an_edit_in_the_editor_is_checked_and_applied_without_colour(start, learned, editor, monkeypatch):
    [item] = learned(PNPM)
    item = learn.draft(item.lesson, form="skill", offline=True)
    monkeypatch.setenv("NO_COLOR", "1")
    with start("ui") as terminal:
        terminal.see("Review 1 recommendation")
        terminal.press("Enter")
        terminal.see("Evidence")
        terminal.press("e")
        terminal.see("sed expression:")
        terminal.press("C-c")
        terminal.see("The editor ended with an error")
        edit(terminal, "e", "s/unterminated", "The editor ended with an error")
        edit(terminal, "e", "s/^name:/nome:/; s/not npm[.]$/always./", "That edit cannot be used")
        edit(terminal, "y", "s/^nome:/name:/", "Your edit is in the draft.")
        terminal.press("a")
        terminal.see("+ - Use pnpm, always.")
        styles = {code for codes in re.findall(r"\x1b\[([\d;]+)m", terminal.styled()) for code in codes.split(";")}
        assert {"1"} <= styles <= {"0", "1", "2", "4", "7", "39", "49"}
        terminal.press("y")
        terminal.see("Working…", "Applied “")
        terminal.press("q")
        terminal.see("It ended with 0.")
    assert Path(item.target).read_text().endswith("- Use pnpm, always.\n")


def test_an_edit_outlasts_a_change_elsewhere_but_not_a_decision(start, learned, cli, editor):
    [item] = learned(PNPM)
    with start("ui") as terminal:
        terminal.see("Review 1 recommendation")
        terminal.press("Enter")
        terminal.see("Evidence")
        reword = ("draft", item.lesson, "--rule", "Prefer yarn.", "--offline")
        edit(terminal, "e", "s/not npm[.]$/always./", "changed while you were editing", lambda: cli(*reword))
        edit(terminal, "y", "", "Your edit is in the draft.")
        assert cli("review", item.id)["content"].endswith("- Use pnpm, always.\n")
        edit(terminal, "e", "s/always/now/", "is rejected, not pending.", lambda: cli("reject", item.id))
        assert "Edit again" not in terminal.screen()
        assert "Next:" not in terminal.screen()


def test_a_closed_terminal_leaves_no_scratch_home(start, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    with start("demo", "--ui") as terminal:
        terminal.see("Review 5 recommendations")
        assert snapshot(scratch)
        psutil.Process(terminal.shell_id()).children()[0].send_signal(signal.SIGHUP)
        terminal.see("It ended with")
    assert snapshot(scratch) == {}


def test_no_model_outlives_a_control_center_that_is_killed(start, history, model, home):
    history.correct()
    model.answer(reader="hold")
    with start("ui") as terminal:
        terminal.see("Welcome")
        terminal.press("l")
        terminal.see("how far back?")
        terminal.press("Enter")
        model.wait_until_called()
        [center] = psutil.Process(terminal.shell_id()).children()
        center.kill()
        assert eventually(lambda: not [command for command in running_in(home) if command[:1] == [sys.executable]])


def test_the_demo_opens_on_its_sample_and_leaves_nothing(start, home):
    with start("demo", "--ui") as terminal:
        terminal.see("Review 5 recommendations")
        terminal.click("2 Recommendations", until="You have told your agents this 6 times")
        terminal.press("C-c")
        terminal.see("It ended with 0.")
    assert snapshot(home) == {}


def test_without_a_terminal_it_says_what_to_use_instead(cli):
    assert cli.error("ui")["code"] == "NEEDS_TERMINAL"
    done = cli.run("ui", "--theme", "light")
    assert (done.returncode, done.stdout, "self-evolve status" in done.stderr) == (1, "", True)
