"""The entry point: runs a command, and turns whatever goes wrong into one clear error."""

import io
import os
import signal
import sys
from importlib import import_module
from typing import Annotated

import typer

from self_evolve.cli import output
from self_evolve.cli.app import app
from self_evolve.errors import Problem

# Scripts written for selftune expect JSON in a pipe, and errors on stderr.
_FROM_SELFTUNE = ("improve", "evolve", "search-run", "eval")

for _module in (
    "learning",
    "deciding",
    "ledger",
    "improving",
    "looking",
    "installing",
    "automatic",
    "settings",
    "data",
    "removed",
):
    import_module(f"self_evolve.cli.{_module}")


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
        from self_evolve.cli.looking import status

        status()


@app.command("help", hidden=True)
def _help(context: typer.Context) -> None:
    assert context.parent is not None
    if output.as_json:
        commands = typer.main.get_group(app).commands.items()
        output.print_json({name: (found.help or "").split("\n")[0] for name, found in commands if not found.hidden})
    else:
        print(context.parent.get_help())


def main() -> None:
    arguments = [argument for argument in sys.argv[1:] if argument != "--json"]
    from_selftune = bool(arguments) and arguments[0] in _FROM_SELFTUNE and not {"--help", "-h"} & set(arguments)
    output.as_json = "--json" in sys.argv[1:] or (from_selftune and not sys.stdout.isatty())
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    # Being told to end is handled like Ctrl-C, which also ends a model's process.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    problem, code = _run(arguments)
    if problem:
        output.report(problem, also_on_stderr=from_selftune)
    sys.exit(code)


def _run(arguments: list[str]) -> tuple[Problem | None, int]:
    interrupted = Problem(
        "INTERRUPTED", "Stopped. What was finished is kept.", "Run it again to go on.", retryable=True
    )
    try:
        code = app(arguments, prog_name="self-evolve", standalone_mode=False)
    except Problem as problem:
        return problem, 1
    except typer.TyperException as error:
        return _bad_command_line(error.format_message(), arguments), 1
    except (KeyboardInterrupt, typer.Abort):
        return interrupted, 130
    except OSError as error:
        message = f"{error.filename or 'A file'} could not be used: {error.strerror or error}."
        return Problem("IO_ERROR", message, "Check that it exists, its permissions and the free space."), 1
    except Exception as error:
        if os.environ.get("SELF_EVOLVE_DEBUG"):
            raise
        suggestion = "Run it again with SELF_EVOLVE_DEBUG=1, and report what that prints."
        return Problem("INTERNAL_ERROR", f"self-evolve met a bug of its own ({type(error).__name__}).", suggestion), 1
    # Typer turns Ctrl-C inside a command into this exit code.
    return (interrupted, 130) if code == 130 else (None, code or 0)


def _bad_command_line(message: str, arguments: list[str]) -> Problem:
    if message.startswith("No such command"):
        return Problem("UNKNOWN_COMMAND", message, "self-evolve --help")
    command = [argument for argument in arguments[:1] if not argument.startswith("-")]
    code = "MISSING_FLAG" if message.startswith("Missing") else "INVALID_FLAG"
    return Problem(code, message, " ".join(["self-evolve", *command, "--help"]))
