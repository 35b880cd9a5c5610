"""What a hook and the quick commands load, since imports are most of their time."""

import subprocess
import sys

import pytest

from tests.support.guards import AMEND, accept

PROGRAM = """
import atexit, sys
before = set(sys.modules)
atexit.register(lambda: print(*{name.partition(".")[0] for name in set(sys.modules) - before}, file=sys.stderr))
from self_evolve.cli.main import main
main()
"""


def run(*arguments, cwd):
    """Returns what the command printed, and the libraries that it loaded."""
    done = subprocess.run([sys.executable, "-c", PROGRAM, *arguments], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout, set(done.stderr.split()) - sys.stdlib_module_names - {"self_evolve"}


def test_the_session_start_hook_loads_only_the_standard_library(tmp_path):
    for name in (".git", ".omp"):
        (tmp_path / "shop" / name).mkdir(parents=True)
    printed, libraries = run("session-start", "claude", cwd=tmp_path / "shop")
    assert "correction ledger" in printed
    assert not libraries


@pytest.mark.parametrize(
    ("command", "slow"),
    [
        ("status", {"typer", "rich", "markdown_it"}),
        ("inbox", {"typer", "rich", "markdown_it"}),
        ("more inbox", {"typer", "rich", "markdown_it"}),
        ("learn", {"typer", "pydantic"}),
        ("learn --offline --since all", {"typer", "pydantic"}),
        ("--help", {"msgspec"}),
    ],
)
def test_a_quick_command_loads_no_slow_library_that_it_does_not_need(tmp_path, command, slow):
    _, libraries = run(*command.split(), cwd=tmp_path)
    assert not libraries & slow


def test_status_does_not_check_an_accepted_guard_again(cli, project):
    accept(cli, project, *AMEND)
    _, libraries = run("status", cwd=project)
    assert "markdown_it" not in libraries
