"""Writes the command reference from the command tree: python docs/reference.py docs/reference/commands.md"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from self_evolve.cli.help_entries import arguments_of, flags_of, summary_of
from self_evolve.cli.help_page import listed_first
from self_evolve.cli.menu import GROUPS
from self_evolve.cli.parser import command_tree
from self_evolve.doctor.findings import TITLES

INTRODUCTION = """\
# Command reference

`make docs` writes this page from the command line's own help. `self-evolve COMMAND --help` adds examples.
A group's name is optional, except in `inspect transcript`, `inspect observations` and `inspect eligibility`.
"""


def page() -> str:
    root = command_tree()
    lines = [INTRODUCTION, *_flags(root, ""), "", "## Everyday commands", ""]
    for name in listed_first(root.commands):
        command = root.commands[name]
        if name not in GROUPS:
            lines += _command(name, command)
            continue
        lines += ["", f"## `{name}`", "", f"{summary_of(command)} Each may also be typed as `{name} COMMAND`.", ""]
        for inner, found in command.commands.items():
            lines += _command(inner if root.commands.get(inner) is found else f"{name} {inner}", found)
    lines += ["", "## The findings of `doctor`", "", "| Code | Finding |", "|---|---|"]
    lines += [f"| `{code}` | {title} |" for code, title in TITLES.items()]
    return "\n".join([*lines, ""])


def _command(name: str, command: Any) -> Iterator[str]:
    if command.hidden:
        return
    arguments = arguments_of(command)
    usage = " ".join([name, *(one.typed for one in arguments)])
    described = (f"`{one.typed}`: {one.about}" if one.about[0] != "(" else one.about for one in arguments if one.about)
    yield " ".join([f"- **`{usage}`**", summary_of(command), *described])
    yield from _flags(command, "  ")
    for inner, found in getattr(command, "commands", {}).items():
        yield from _command(f"{name} {inner}", found)


def _flags(command: Any, indent: str) -> Iterator[str]:
    return (f"{indent}- `{flag.typed}` {flag.about}".rstrip() for flag in flags_of(command))


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(page(), encoding="utf-8")
