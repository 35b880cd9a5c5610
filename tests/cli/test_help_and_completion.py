import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from self_evolve.cli.examples import EXAMPLES
from self_evolve.cli.parser import app
from tests.support.tmux import Tmux

SHELLS = {
    "bash": (["bash", "--norc"], 'eval "$(self-evolve --show-completion)"'),
    "zsh": (["zsh", "-f"], 'autoload compinit; compinit -u; eval "$(self-evolve --show-completion)"'),
    "fish": (["fish", "--no-config"], "self-evolve --show-completion | source"),
}


def test_every_example_is_a_command_line_that_parses():
    commands = typer.main.get_group(app).commands
    for name, examples in EXAMPLES.items():
        for words in examples:
            commands[name].make_context(name, shlex.split(words))
            assert f"self-evolve {name} {words}".strip() in commands[name].epilog


def test_help_gives_each_example_its_own_line(cli):
    assert "$ self-evolve learn --since all --offline" in map(str.strip, cli.text("learn", "-h").split("\n"))


@pytest.mark.parametrize("shell", SHELLS)
def test_a_shell_completes_commands_and_ids_and_a_title_stays_text(shell, cli, history, home, tmp_path, monkeypatch):
    if not (shutil.which(shell) and shutil.which("tmux")):
        pytest.skip(f"{shell} or tmux is not installed, so completion was not tested in it.")
    history.correct('No, use `pnpm` $(echo it) \\"here\'s", not npm.')
    [item] = cli.learn()
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    command, set_up = SHELLS[shell]
    with Tmux(tmp_path, command, home) as terminal:
        terminal.type(f"{set_up}; echo set''-up\n")
        terminal.see("set-up")
        terminal.type("self-evolve snoo\t")
        terminal.see("self-evolve snooze")
        terminal.type("\t")
        terminal.see(f"self-evolve snooze {item['id']}")
    asked = {"_SELF_EVOLVE_COMPLETE": "complete_zsh", "_TYPER_COMPLETE_ARGS": "self-evolve review "}
    offered = subprocess.run(["self-evolve"], env={**os.environ, **asked}, capture_output=True, text=True, check=True)
    assert f'"{item["id"]}":"Use pnpm echo it heres, not npm."' in offered.stdout


@pytest.mark.parametrize("command", [[], ["doctor"], ["inspect", "observations"]])
def test_help_shows_no_value_beside_a_flag(cli, command):
    shown = cli.text(*command, "--help")
    assert ("--help" in shown, "-h " in shown, "<bool>" in shown) == (True, True, False)
