"""Runs a command, and turns whatever goes wrong into one clear error."""

import gc
import os
import signal
import sys
from contextlib import suppress

from self_evolve.cli import menu, output, streams, without_parser
from self_evolve.errors import Problem

# Scripts written for selftune expect JSON in a pipe, and errors on stderr.
_FROM_SELFTUNE = ("improve", "evolve", "search-run", "eval", "watch")
# By default Python looks for cycles after every 700 new objects. Reading history makes millions, and almost no cycles.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def run_command() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    arguments = menu.without_group([argument for argument in sys.argv[1:] if argument != "--json"])
    from_selftune = bool(arguments) and arguments[0] in _FROM_SELFTUNE and not {"--help", "-h"} & set(arguments)
    output.as_json = "--json" in sys.argv[1:] or (from_selftune and not sys.stdout.isatty())
    # Being told to end is handled like Ctrl-C, which also ends a model's process.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    problem, code = _run(arguments)
    if problem:
        output.report(problem, also_on_stderr=from_selftune)
    if cause := streams.why_output_was_lost():
        output.as_json, code = False, code or 1
        message = f"The output could not be written: {cause}. What the command did is kept."
        output.report(problem or Problem("IO_ERROR", message, "Check the free space, or send the output elsewhere."))
    gc.freeze()  # Or Python would search all of memory for cycles on its way out.
    sys.exit(code)


def _run(arguments: list[str]) -> tuple[Problem | None, int]:
    interrupted = Problem(
        "INTERRUPTED", "Stopped. What was finished is kept.", "Run it again to go on.", retryable=True
    )
    try:
        _require_home(arguments)
        if command := without_parser.command_for(arguments):
            command()
            return None, 0
        from self_evolve.cli import parser

        return None, parser.run(arguments)
    except Problem as problem:
        if problem.code == "STATE_UNWRITABLE":
            from self_evolve.workflows.sandbox import handed_over

            with suppress(OSError):  # The working directory may have been deleted.
                return handed_over(problem, arguments), 1
        return problem, 1
    except KeyboardInterrupt:
        return interrupted, 130
    except UnicodeEncodeError as error:
        near = error.object[max(0, error.start - 12) : error.end + 12]
        message = f"A path or argument is not valid text in this locale, near {near!a}."
        return Problem("NOT_TEXT", message, "Set PYTHONUTF8=1. If that does not help, rename or retype it."), 1
    except Exception as error:
        if problem_here := _missing_folder(error):
            return problem_here, 1
        if os.environ.get("SELF_EVOLVE_DEBUG") and not isinstance(error, OSError):
            raise
        return Problem.of(error), 1


def _require_home(arguments: list[str]) -> None:
    """Raises before a command starts, since libraries would put the state in a folder named `~`, or in `/`."""
    needs_none = {"--help", "-h", "--version"} & set(arguments) or arguments[:1] in (["help"], ["demo"])
    is_known = os.environ.get("HOME") != "" and os.path.isabs(os.path.expanduser("~"))  # noqa: PTH111, PTH117
    if not (needs_none or is_known):
        raise Problem(
            "NO_HOME",
            "Your home folder is unknown: HOME is not set to a full path.",
            "Set HOME to the folder that holds your agents' history, then run the command again.",
            consequence="Nothing was read or changed.",
        )


def _missing_folder(error: Exception) -> Problem | None:
    """Explains the errors of `Path.expanduser` and `Path.cwd`, which name no path."""
    if isinstance(error, RuntimeError) and "home directory" in str(error):
        return Problem("NO_HOME", "A path starts with ~ and the name of no known user.", "Write the path in full.")
    if isinstance(error, FileNotFoundError) and error.filename is None:
        try:
            os.getcwd()  # noqa: PTH109
        except FileNotFoundError:
            return Problem("IO_ERROR", "The working directory has been deleted.", "Change to a folder that exists.")
    return None
