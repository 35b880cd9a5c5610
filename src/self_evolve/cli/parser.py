"""Loads every command, and runs the one that a command line names."""

from importlib import import_module
from typing import Annotated, Any

import typer

from self_evolve.cli import output, without_parser
from self_evolve.cli.app import app
from self_evolve.cli.examples import add_examples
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
    if output.as_json:
        commands = typer.main.get_group(app).commands.items()
        output.print_json({name: (found.help or "").split("\n")[0] for name, found in commands if not found.hidden})
    else:
        print(context.parent.get_help())


def run(arguments: list[str]) -> int:
    """Runs the command line, and returns the exit code."""
    root = typer.main.get_command(app)
    _show_flags_bare(root)
    try:
        code = root(arguments, prog_name="self-evolve", standalone_mode=False)
    except typer.TyperException as error:
        raise _bad_command_line(error.format_message(), arguments) from error
    except typer.Abort as error:
        raise KeyboardInterrupt from error
    # Typer turns Ctrl-C inside a command into this exit code.
    if code == 130:
        raise KeyboardInterrupt
    return code or 0


def _show_flags_bare(command: Any) -> None:
    """Removes the `<bool>` that Typer's help puts beside a flag, as if it took a value."""
    for parameter in command.get_params(typer.Context(command, **app.info.context_settings or {})):
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    for inner in getattr(command, "commands", {}).values():
        _show_flags_bare(inner)


def _bad_command_line(message: str, arguments: list[str]) -> Problem:
    if message.startswith("No such command"):
        return Problem("UNKNOWN_COMMAND", message, "self-evolve --help")
    command = [argument for argument in arguments[:1] if not argument.startswith("-")]
    code = "MISSING_FLAG" if message.startswith("Missing") else "INVALID_FLAG"
    return Problem(code, message, " ".join(["self-evolve", *command, "--help"]))
