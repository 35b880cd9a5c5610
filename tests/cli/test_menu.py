"""The top-level help, its groups, and the reference page."""

import re
import runpy
from pathlib import Path
from typing import get_args

import pytest

from self_evolve.cli import menu, parser
from self_evolve.cli.app import app

DOCS = Path(__file__).parents[2] / "docs"
RELEASED_NAMES = """
learn sync draft demo add share team ui inbox review approve reject snooze undo drop log promote improve prove
outcomes retire doctor status health activity catalog install uninstall work on off include exclude budget kill-switch
reset-breaker model creation-root allowlist headless consent retention export purge reinitialize guard eval inspect
"""
EVERYDAY = "report learn review apply undo add doctor guard share team improve outcomes install ui"


def every_command(command, path=()):
    yield path, command
    for name, inner in getattr(command, "commands", {}).items():
        yield from every_command(inner, (*path, name))


def listed_in(page):
    return re.findall(r"^  ([a-z][a-z-]*)  ", page, re.MULTILINE)


def completed(cli, typed):
    asked = {"_SELF_EVOLVE_COMPLETE": "complete_zsh", "_TYPER_COMPLETE_ARGS": f"self-evolve {typed}"}
    return set(re.findall(r'"([a-z-]+)":', cli.text(env=asked)))


def test_help_shows_the_everyday_commands_in_order_and_the_groups_hold_the_rest(cli):
    names = cli("help")
    top = listed_in(cli.text("--help"))
    assert top == [*(name for name in EVERYDAY.split() if name in names), "settings", "data", "inspect", "more"]
    grouped = [name for group in menu.GROUPS for name in listed_in(cli.text(group, "--help"))]
    assert sorted(top + grouped) == sorted([*names, "transcript", "observations", "eligibility"])


def test_every_released_name_is_still_listed_for_programs_and_completed(cli):
    assert set(RELEASED_NAMES.split()) <= set(cli("help")) & completed(cli, "")
    assert completed(cli, "settings re") == {"retention", "reset-breaker"}
    assert completed(cli, "data purge --a") == {"--all"}


@pytest.mark.parametrize(
    "typed", ["settings budget", "settings model gpt", "inspect status --json", "data purge", "more eval generate"]
)
def test_a_command_prints_the_same_with_and_without_its_group(cli, typed):
    long, short = cli.run(*typed.split()), cli.run(*typed.split()[1:])
    assert (long.returncode, long.stdout, long.stderr) == (short.returncode, short.stdout, short.stderr)
    assert "No such command" not in long.stdout + long.stderr


def test_a_group_alone_lists_its_commands_and_takes_no_others(cli):
    assert listed_in(cli.text("data")) == list(cli("data")) == ["export", "purge", "reinitialize"]
    error = cli.error("data", "learn")
    assert (error["code"], error["suggestion"]) == ("UNKNOWN_COMMAND", "self-evolve data --help")


def test_a_command_that_the_menu_does_not_name_is_listed_with_the_rest(monkeypatch):
    monkeypatch.setattr(app, "registered_commands", [*app.registered_commands])
    app.command("brand-new")(lambda: None)
    assert "brand-new" in parser.command_tree().commands["more"].commands


def test_no_flag_or_choice_is_cut_at_80_columns_in_any_help(monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", "80")
    root, seen = parser.command_tree(), set()
    for path, command in every_command(root):
        root([*path, "--help"], prog_name="self-evolve", standalone_mode=False)
        page = capsys.readouterr().out
        assert max(map(len, page.splitlines())) <= 80, page
        wanted = set()
        for one in (one for one in command.params if not one.hidden):
            wanted |= {name for name in [*one.opts, *one.secondary_opts] if name.startswith("-")}
            wanted |= {choice for choice in get_args(one.type_descriptor.annotation) if isinstance(choice, str)}
        assert wanted <= set(re.findall(r"[\w-]+", page)), page
        assert not re.search(r"receipt|\bsupport\b|creation root|(?<!reset-)breaker", page.replace("BREAKER", ""), re.I)
        seen |= wanted
    assert {"--validation-model", "--no-cheap-loop", "opencode", "package"} <= seen


def test_the_reference_page_is_current():
    page = runpy.run_path(str(DOCS / "reference.py"))["page"]()
    assert "  - `--validation-model TEXT` " in page
    assert (DOCS / "reference/commands.md").read_text(encoding="utf-8") == page, "Run: make docs"
