"""Where skills and standing instructions live."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile
from pathlib import Path
from typing import Literal, Protocol

from msgspec import Struct

Reach = Literal["project", "global"]
ImportsIn = Callable[[str], Iterator[tuple[int, str]]]

_SAMPLE_FOLDERS = re.compile(
    r"(?:example|sample|template|_*fixture|_*snapshot)s?_*|test[-_]?data|vendor|third[-_]party|node_modules",
    re.IGNORECASE,
)


class Root(Struct, frozen=True):
    """A folder in which a host looks for skills. It need not exist."""

    path: Path
    reach: Reach
    host: str
    nested: bool = False
    """Whether the host also finds skills deeper than `<root>/<name>/SKILL.md`."""


class Loading(Struct, frozen=True):
    """What else a host does with the instruction files of one reach, besides loading those that it lists."""

    inherited: list[Path] = []
    """The files above the project's folder that it loads too."""
    repeated: list[Path] = []
    """A file, for each time that it is loaded again."""
    hidden: dict[Path, Path] = {}
    """Each file that it would load but for another, with that other."""
    excluded: dict[Path, str] = {}
    """Each file that it would load but for a setting, with the name of that setting."""
    spare: Path | None = None
    """A second file for the team that no other host reads. It need not exist."""
    on_demand: tuple[str, ...] = ()
    """`fnmatch` patterns for the files that it loads once the agent works on a part of the project."""


class Layout(Protocol):
    """A host's `layout` part. `project` is the top folder of a project, or None for the person's global set-up."""

    AGENT_SHELL_VARIABLES: tuple[str, ...]
    """The variables that mark a shell which the host's agent runs."""

    READS_COMMENTS: bool
    """Whether its model is given the HTML comments of an instruction file."""

    def skill_roots(self, project: Path | None) -> list[Root]:
        """Returns the roots of that reach alone, the best place for a new skill first."""

    def instruction_files(self, project: Path | None, new: Path | None = None) -> list[Path]:
        """Returns the files of that reach that the host loads in every session: now, or once `new` has been created.

        Where no file for the whole team exists, the list starts with the one that it would load once created.
        """

    def imports_in(self, text: str) -> Iterator[tuple[int, str]]:
        """Yields the line, from 1, and the name of each file that it imports for an instruction file with this text."""

    def loading(self, project: Path | None) -> Loading: ...

    def instruction_limit(self, project: Path | None) -> int | None:
        """Returns how many bytes of such a file it reads, if not all."""

    def personal_file(self, project: Path) -> Path | None:
        """Returns the file for one person's instructions about one project, if the host has one. It need not exist."""

    def memory(self, project: Path) -> dict[Path, str]:
        """Returns the notes that the host writes for itself, as far as it loads them in every session."""


def folders_in_reach(start: Path) -> list[Path]:
    """Returns the project folders whose skills a session finds: from `start` to its worktree's top, never home."""
    home = Path.home().resolve()
    folders = list(takewhile(lambda folder: folder != home, (start, *start.parents)))
    top = next((depth for depth, folder in enumerate(folders) if os.path.lexists(folder / ".git")), 0)
    return folders[: top + 1]


def is_sample_data(folders: Iterable[str]) -> bool:
    """Whether a file below these folders is an example, test data or another project's."""
    return any(map(_SAMPLE_FOLDERS.fullmatch, folders))
