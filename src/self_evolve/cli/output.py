"""Prints one JSON value for programs, or text for people. Control characters in that text are shown, never obeyed."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO, TypeVar

from self_evolve.errors import Problem
from self_evolve.text.paths import short_path as short_path
from self_evolve.text.times import ago as ago
from self_evolve.text.visible import visible

Value = TypeVar("Value")
Piece = str | tuple[str, str]
"""Text, or text and its style."""

_ATTRIBUTES = {"bold": "1", "dim": "2"}
_COLOURS = {"red": "31", "green": "32", "yellow": "33", "cyan": "36"}

as_json = False


def show(value: Value, as_text: Callable[[Value], None]) -> None:
    if as_json:
        print_json(value)
    else:
        as_text(value)


def print_json(value: object) -> None:
    import msgspec

    # ASCII only, so that neither the terminal's encoding nor a hidden character in a transcript has any effect.
    print(json.dumps(msgspec.to_builtins(value), indent=2))


def say(*pieces: Piece, aside: bool = False) -> None:
    """Prints one line, to stderr if it is an aside. Not with rich, whose import is a quarter of a quick command."""
    stream = sys.stderr if aside else sys.stdout
    codes = _style_codes(stream)
    line = ""
    for piece in pieces:
        text, style = (piece, "") if isinstance(piece, str) else piece
        text = visible(text).replace("\r\n", "\n")
        chosen = ";".join(codes[word] for word in style.split() if word in codes)
        line += f"\x1b[{chosen}m{text}\x1b[0m" if chosen and text else text
    print(line, file=stream, flush=True)


def say_wrapped(*pieces: Piece, indent: str = "") -> None:
    """Prints prose, which at a terminal breaks between words. A command stays in one piece, to be copied."""
    if not (sys.stdout and sys.stdout.isatty()):
        say(*pieces)
        return
    width, column, wrapped = os.get_terminal_size(sys.stdout.fileno()).columns or 80, 0, list[Piece]()
    for piece in pieces:
        text, style = (piece, "") if isinstance(piece, str) else piece
        words = re.findall(r"\s*(?:self-evolve .*|\S+)|\s+", text)
        for number, word in enumerate(words):
            if column + len(word) > width and column > len(indent) and word.startswith(" "):
                words[number], column = f"\n{indent}{word.lstrip()}", -1
            column += len(words[number])
        wrapped.append(("".join(words), style))
    say(*wrapped)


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
    """A progress bar on stderr. Without a terminal, it prints one line for each stage."""

    def __init__(self) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TimeElapsedColumn

        columns = (SpinnerColumn(), "{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
        console = Console(stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=True)
        self._bar = Progress(*columns, console=console, transient=True, redirect_stdout=False)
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


def _style_codes(stream: TextIO | None) -> dict[str, str]:
    """Returns the ANSI code of each style word that the stream can show."""
    # Windows' older console would print the codes.
    is_plain = os.environ.get("TERM") in ("dumb", "unknown") or (os.name == "nt" and "WT_SESSION" not in os.environ)
    if is_plain or not (os.environ.get("FORCE_COLOR") or (stream and stream.isatty())):
        return {}
    return _ATTRIBUTES if os.environ.get("NO_COLOR") else _ATTRIBUTES | _COLOURS
