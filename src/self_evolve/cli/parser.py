"""Loads every command, and runs the one that a command line names."""

from importlib import import_module
from typing import Annotated, Any

import typer

from self_evolve.cli import output, without_parser
from self_evolve.cli.app import app
from self_evolve.cli.examples import add_examples
from self_evolve.cli.help_page import print_help
from self_evolve.cli.menu import GROUPS, MENU, THE_REST
from self_evolve.errors import Problem

for _module in (
    "report",
    "learn",
    "add",
    "team",
    "decide",
    "guard",
    "ledger",
    "improve",
    "outcomes",
    "doctor",
    "inspect",
    "install",
    "automatic",
    "settings",
    "data",
    "removed",
):
    import_module(f"self_evolve.cli.{_module}")
add_examples(app)


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON value. It may go anywhere.")] = False,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    if version:
        from importlib.metadata import version as installed

        output.show({"version": installed("self-evolve")}, lambda shown: print(f"self-evolve {shown['version']}"))
        raise typer.Exit
    if context.invoked_subcommand is None:
        without_parser.status()


@app.command("help", hidden=True)
def _help(context: typer.Context) -> None:
    assert context.parent is not None
    _list_commands(context.parent)


def _list_commands(context: Any) -> None:
    if output.as_json:
        commands = context.command.commands.items()
        output.print_json({name: (found.help or "").split("\n")[0] for name, found in commands if not found.hidden})
    else:
        print_help(context)


def _new_group(name: str) -> Any:
    """Returns an empty group, which lists its commands when none is named."""

    def list_if_bare(context: typer.Context) -> None:
        if context.invoked_subcommand is None:
            _list_commands(context)

    return typer.main.get_group(typer.Typer(name=name, callback=list_if_bare, invoke_without_command=True))


def command_tree() -> Any:
    """Returns every command under its own name, and those that are not everyday ones under their groups too."""
    root: Any = typer.main.get_command(app)
    placed = {*GROUPS, *(name for section in MENU.values() for name in section.commands.split())}
    unplaced = [name for name, command in root.commands.items() if name not in placed and not command.hidden]
    for name in GROUPS:
        group = root.commands.setdefault(name, _new_group(name))
        known = root.commands | group.commands
        members = [*MENU[name].commands.split(), *(unplaced if name == THE_REST else [])]
        group.commands = {member: known[member] for member in members} | group.commands
        group.help = MENU[name].about
    _use_own_help(root)
    return root


def run(arguments: list[str]) -> int:
    """Runs the command line, and returns the exit code."""
    try:
        code = command_tree()(arguments, prog_name="self-evolve", standalone_mode=False)
    except typer.TyperException as error:
        raise _bad_command_line(error.format_message(), arguments) from error
    except typer.Abort as error:
        raise KeyboardInterrupt from error
    # Typer turns Ctrl-C inside a command into this exit code.
    if code == 130:
        raise KeyboardInterrupt
    return code or 0


def _use_own_help(command: Any) -> None:
    command.format_help = print_help
    for inner in getattr(command, "commands", {}).values():
        _use_own_help(inner)


def _bad_command_line(message: str, arguments: list[str]) -> Problem:
    if message.startswith("No such command"):
        group = [argument for argument in arguments[:1] if argument in GROUPS]
        return Problem("UNKNOWN_COMMAND", message, " ".join(["self-evolve", *group, "--help"]))
    command = [argument for argument in arguments[:1] if not argument.startswith("-")]
    code = "MISSING_FLAG" if message.startswith("Missing") else "INVALID_FLAG"
    return Problem(code, message, " ".join(["self-evolve", *command, "--help"]))
