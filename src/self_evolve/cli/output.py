"""Printing: one JSON value for programs, or text for people. Whatever is printed stays text."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, TypeVar

import msgspec

from self_evolve.errors import Problem
from self_evolve.text.paths import short_path as short_path
from self_evolve.text.times import ago as ago
from self_evolve.text.visible import visible

if TYPE_CHECKING:
    from rich.console import Console

Value = TypeVar("Value")
Piece = str | tuple[str, str]
"""Text, or text and its style."""

as_json = False


def show(value: Value, as_text: Callable[[Value], None]) -> None:
    if as_json:
        print_json(value)
    else:
        as_text(value)


def print_json(value: object) -> None:
    # ASCII only, so that neither the terminal's encoding nor a hidden character in a transcript has any effect.
    print(json.dumps(msgspec.to_builtins(value), indent=2))


def say(*pieces: Piece, aside: bool = False) -> None:
    """An aside goes to stderr."""
    from rich.text import Text

    styled = [(piece, "") if isinstance(piece, str) else piece for piece in pieces]
    _console(aside).print(Text.assemble(*((visible(text), style) for text, style in styled)), soft_wrap=True)


def say_next(step: str) -> None:
    say(("Next: ", "bold"), (step, "cyan"))


def report(problem: Problem, *, also_on_stderr: bool = False) -> None:
    if as_json:
        fields = ("code", "message", "suggestion", "retryable")
        error = {"error": {name: getattr(problem, name) for name in fields}}
        print_json(error)
        if also_on_stderr:
            print(json.dumps(error), file=sys.stderr)
    else:
        say(("Error: ", "bold red"), problem.message, aside=True)
        say(("Next: ", "bold"), problem.suggestion, aside=True)


def at_terminal() -> bool:
    return not as_json and sys.stdin.isatty() and sys.stdout.isatty()


class ProgressBar:
    """On stderr. Without a terminal, one line for each stage."""

    def __init__(self) -> None:
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TimeElapsedColumn

        columns = (SpinnerColumn(), "{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
        self._bar = Progress(*columns, console=_console(True), transient=True, redirect_stdout=False)
        self._task = self._bar.add_task("")
        self._stage = ""

    def __call__(self, stage: str, done: int, total: int) -> None:
        if sys.stderr.isatty():
            self._bar.update(self._task, description=stage, completed=done, total=total)
            self._bar.start()
        elif stage != self._stage:
            say(f"{stage}…", aside=True)
        self._stage = stage

    def hide(self) -> None:
        if sys.stderr.isatty():
            self._bar.stop()


@contextmanager
def progress_bar() -> Iterator[ProgressBar]:
    bar = ProgressBar()
    try:
        yield bar
    finally:
        bar.hide()


@cache
def _console(aside: bool) -> "Console":
    from rich.console import Console

    return Console(stderr=aside, highlight=False, markup=False, emoji=False)
