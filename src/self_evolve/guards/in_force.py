"""Finds the guards that apply to a call, in the copy of the accepted ones that is kept for the hook.

A guard is in force while the person has accepted it and the project's file still has it, word for word. So nothing that
was only written into that file, by a teammate or by an agent, ever reaches a model.
"""

import os

from self_evolve.guards.match import Pattern
from self_evolve.guards.places import FILE, MOST_BYTES, main_worktree_of, tables_in, top_of, tops_of
from self_evolve.guards.shell_line import Line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_NEEDS = "It lets the call through once `{}` has succeeded after the last edit. A pipe or a later command hides that."
_YIELDS = "If the user has asked for exactly this, repeat the same call and it will go through."
_STAYS = "Repeating the call will not help. If it is needed, ask the user."


class Accepted:
    """One guard that the person has accepted."""

    def __init__(self, stored: "dict[str, Any]", project: "dict[str, Any]", top: str) -> None:
        self.key: str = stored["key"]
        self.project: str = project["id"]
        self.is_counted: bool = project["counted"]
        self.pattern = Pattern(**stored["pattern"])
        self.table: dict[str, Any] = stored["table"]
        self.always = bool(self.table.get("always"))
        self.files = [os.path.join(folder, FILE) for folder in dict.fromkeys([top, project["root"]])]

    @property
    def message(self) -> str:
        needs = [_NEEDS.format(self.table["needs"])] if self.pattern.needs else []
        return "\n".join([f"Stopped by a guard that the user has set: {self.table['say']}", *needs])


class Concerned:
    """The guards of the projects that a call runs in or edits, each with the paths that the call edits there."""

    def __init__(self, projects: "list[dict[str, Any]]", folder: str, command: str, paths: list[str]) -> None:
        by_top: dict[str, list[str]] = {top_of(os.path.realpath(folder)): []} if command else {}
        for path in (os.path.join(folder, os.path.expanduser(path)) for path in paths):
            # Both names count: a glob may name a link, or the file that it leads to.
            for name in dict.fromkeys([os.path.realpath(path), os.path.abspath(path)]):
                for top in tops_of(os.path.dirname(name)):
                    by_top.setdefault(top, []).append(name[len(top) :].replace(os.sep, "/").lstrip("/"))
        self.guards: list[tuple[Accepted, list[str]]] = []
        for top, edited in by_top.items():
            names = {top, main_worktree_of(top), *([] if edited else [folder])}
            for project in (one for one in projects if not names.isdisjoint(one["folders"])):
                self.guards += [(Accepted(stored, project, top), edited) for stored in project["guards"]]
        self.line = Line(command if self.guards else "")

    def stopping(self, has_passed: "Callable[[Accepted], bool]") -> list[tuple[Accepted, str]]:
        """Returns each guard in force that objects to the call, with the command or path that it objects to."""
        found, in_files = {}, dict[str, list[object]]()
        for guard, paths in self.guards:
            if what := guard.pattern.stops(self.line, paths, lambda: has_passed(guard)):  # noqa: B023
                in_files |= {path: tables_at(path) for path in guard.files if path not in in_files}
                if any(guard.table in in_files[path] for path in guard.files):
                    found[guard.key] = (guard, what)
        return list(found.values())


def reason_for(guards: list[Accepted]) -> str:
    """Returns what the model is told when these guards stop its call."""
    return "\n".join([*(one.message for one in guards), _STAYS if any(one.always for one in guards) else _YIELDS])


def tables_at(path: str) -> list[object]:
    """Returns the entries of a guard file. One that is missing or broken has none, so the call goes ahead."""
    try:
        if not os.path.isfile(path):
            return []
        with open(path, "rb") as file:
            return list(tables_in(file.read(MOST_BYTES)).values())
    except (OSError, ValueError, RecursionError):
        return []
