"""Runs a command, and turns whatever goes wrong into one clear error."""

import gc
import io
import os
import signal
import sys

from self_evolve.cli import output, without_parser
from self_evolve.errors import Problem

# Scripts written for selftune expect JSON in a pipe, and errors on stderr.
_FROM_SELFTUNE = ("improve", "evolve", "search-run", "eval", "watch")
# By default Python looks for cycles after every 700 new objects. Reading history makes millions, and almost no cycles.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def run_command() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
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
    gc.freeze()  # Or Python would search all of memory for cycles on its way out.
    sys.exit(code)


def _run(arguments: list[str]) -> tuple[Problem | None, int]:
    interrupted = Problem(
        "INTERRUPTED", "Stopped. What was finished is kept.", "Run it again to go on.", retryable=True
    )
    try:
        if command := without_parser.command_for(arguments):
            command()
            return None, 0
        from self_evolve.cli import parser

        return None, parser.run(arguments)
    except Problem as problem:
        return problem, 1
    except KeyboardInterrupt:
        return interrupted, 130
    except BrokenPipeError:
        # The reader has left, as `head` does. Python would complain when it flushes on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return None, 1
    except UnicodeEncodeError as error:
        near = error.object[max(0, error.start - 12) : error.end + 12]
        message = f"A path or argument is not valid text in this locale, near {near!a}."
        return Problem("NOT_TEXT", message, "Set PYTHONUTF8=1. If that does not help, rename or retype it."), 1
    except Exception as error:
        if os.environ.get("SELF_EVOLVE_DEBUG") and not isinstance(error, OSError):
            raise
        return Problem.of(error), 1
