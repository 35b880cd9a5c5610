"""Prints a command's help. Typer's own tables cut long flags and choices in a narrow terminal; this only wraps."""

import shutil
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from self_evolve.cli.help_entries import Entry, arguments_of, flags_of, summary_of
from self_evolve.cli.menu import EVERYDAY, GROUPS, MENU
from self_evolve.cli.output import say

_NARROWEST, _WIDEST = 50, 120
_LONGEST_BESIDE_ITS_TEXT = 24


def print_help(context: Any, _formatter: object = None) -> None:
    command = context.command
    width = min(max(shutil.get_terminal_size().columns, _NARROWEST), _WIDEST)
    arguments, commands = arguments_of(command), _commands(context)
    usage = [context.command_path, "[OPTIONS]", *(one.typed for one in arguments), *(["COMMAND"] if commands else [])]
    for line in _wrapped(f"Usage: {' '.join(usage)}", width, later_indent="  "):
        say((line, "bold"))
    for paragraph in (command.help or "").split("\n\n"):
        say("\n", "\n".join(_wrapped(" ".join(paragraph.split()), width)))
    flags = [*flags_of(command), Entry("--help, -h", "Show this help.", "Options")]
    flags.sort(key=lambda flag: flag.heading != "Options")
    entries = [*commands, *(one for one in arguments if one.about), *flags]
    for heading in dict.fromkeys(entry.heading for entry in entries):
        say("\n", ("\n".join(_wrapped(f"{heading}:", width)), "bold"))
        _print_entries([entry for entry in entries if entry.heading == heading], width)
    if command.epilog:
        say("\n", command.epilog)


def listed_first(commands: Mapping[str, Any]) -> list[str]:
    """Returns the names that the top-level help shows: the everyday commands, then the groups."""
    return [name for name in [*MENU[EVERYDAY].commands.split(), *GROUPS] if name in commands]


def _commands(context: Any) -> list[Entry]:
    commands = getattr(context.command, "commands", {})
    if context.parent is None:
        return [
            Entry(name, summary_of(commands[name]), "Groups" if name in GROUPS else "Commands")
            for name in listed_first(commands)
        ]
    usual = context.command.rich_help_panel if context.command.name in GROUPS else None
    return [
        Entry(name, summary_of(one), one.rich_help_panel or usual or "Commands")
        for name, one in commands.items()
        if not one.hidden
    ]


def _print_entries(entries: Sequence[Entry], width: int) -> None:
    column = max((len(one.typed) for one in entries if len(one.typed) <= _LONGEST_BESIDE_ITS_TEXT), default=4)
    indent = " " * (column + 4)
    for entry in entries:
        about = _wrapped(entry.about, width - len(indent))
        if len(entry.typed) <= column and about:
            say("  ", (entry.typed, "cyan"), indent[len(entry.typed) + 2 :], about.pop(0))
        else:
            for line in _wrapped(entry.typed, width - 2, later_indent="  "):
                say("  ", (line, "cyan"))
        for line in about:
            say(indent, line)


def _wrapped(text: str, width: int, later_indent: str = "") -> list[str]:
    """Breaks lines at spaces, and between the choices of a list that is too long for one. Never inside a word."""
    room = width - len(later_indent)
    words = (word.replace("|", "| ") if len(word) > room else word for word in text.split())
    lines = textwrap.wrap(
        " ".join(words), width, subsequent_indent=later_indent, break_long_words=False, break_on_hyphens=False
    )
    return [line.replace("| ", "|") for line in lines]
