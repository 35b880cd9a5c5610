"""The real command on a real screen."""

import re
import shutil
import sys
from pathlib import Path

import psutil
import pytest

from tests.support.processes import eventually, running_in
from tests.support.product import PNPM, snapshot
from tests.support.tmux import Tmux

EDITOR = """#!/bin/sh
printf 'sed expression: '
read -r expression
sed "$expression" "$1" > "$1.new" && mv "$1.new" "$1"
"""


@pytest.fixture
def start(tmp_path, home):
    if not shutil.which("tmux"):
        pytest.skip("TMUX IS NOT INSTALLED, so the control center was not tested on a real screen.")

    def on_screen(*arguments):
        then = '"$@"; echo "It ended with $?."; read -r _'
        return Tmux(tmp_path, ["sh", "-c", then, "-", sys.executable, "-m", "self_evolve", *arguments], home, (80, 24))

    return on_screen


def edit(terminal, key, expression, then):
    terminal.press(key)
    terminal.see("sed expression:")
    terminal.type(f"{expression}\n")
    terminal.see(then)


def test_an_edit_in_the_editor_is_checked_and_applied_without_colour(start, learned, tmp_path, monkeypatch):
    [item] = learned(PNPM)
    editor = tmp_path / "editor"
    editor.write_text(EDITOR)
    editor.chmod(0o700)
    monkeypatch.setenv("EDITOR", str(editor))
    monkeypatch.setenv("NO_COLOR", "1")
    with start("ui") as terminal:
        terminal.see("Review 1 recommendation")
        terminal.press("Enter")
        terminal.see("Evidence")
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
        terminal.see("Review 4 recommendations")
        terminal.click("2 Recommendations", until="You have told your agents this 6 times")
        terminal.press("C-c")
        terminal.see("It ended with 0.")
    assert snapshot(home) == {}


def test_without_a_terminal_it_says_what_to_use_instead(cli):
    assert cli.error("ui")["code"] == "NEEDS_TERMINAL"
    done = cli.run("ui", "--theme", "light")
    assert (done.returncode, done.stdout, "self-evolve status" in done.stderr) == (1, "", True)
