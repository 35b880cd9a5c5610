"""Where skills and standing instructions live."""

from pathlib import Path
from typing import Literal, Protocol

from msgspec import Struct

Reach = Literal["project", "global"]


class Root(Struct, frozen=True):
    """A folder in which a host looks for skills. It need not exist."""

    path: Path
    reach: Reach
    host: str
    nested: bool = False
    """The host also finds skills deeper than `<root>/<name>/SKILL.md`."""


class Layout(Protocol):
    """`project` is the top folder of a project, or None for the person's global set-up."""

    AGENT_SHELL_VARIABLES: tuple[str, ...]
    """Any of them is set in a shell that the host's agent runs."""

    def skill_roots(self, project: Path | None) -> list[Root]:
        """The roots of that reach alone, the best place for a new skill first."""

    def instruction_files(self, project: Path | None) -> list[Path]:
        """The files of that reach that the host now loads in every session.

        Where none exists, the one file that it would load once created.
        """
