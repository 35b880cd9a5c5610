"""The skill files within the hosts' reach, each read once however many hosts look at it."""

import os
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import takewhile
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from self_evolve.hosts.common.view.skill_text import load, scalar
from self_evolve.hosts.names import HOSTS
from self_evolve.hosts.registry import layout
from self_evolve.skills.discovery import sightings
from self_evolve.skills.frontmatter import BOM, split_block
from self_evolve.skills.reading import read_regular
from self_evolve.skills.roots import Reach, Root


class SkillFile(Struct, frozen=True):
    path: Path
    """Where a host comes upon it, perhaps by way of links."""
    real: Path
    root: Path
    folders: tuple[str, ...]
    """The names between the root and the file."""
    reach: Reach
    data: bytes
    text: str
    unreadable: str
    plugin: str = ""
    is_command: bool = False
    """A slash command's file, which some hosts list among the skills."""

    @property
    def is_own(self) -> bool:
        """The person's to look after."""
        return not self.plugin and not self.is_command

    @property
    def name(self) -> str:
        """As it is written, whatever a host makes of it."""
        return self._written("name") or self.path.parent.name

    @property
    def description(self) -> str:
        return self._written("description")

    @property
    def in_dot_folder(self) -> bool:
        return any(name.startswith(".") for name in self.folders)

    def holding(self, data: bytes) -> "SkillFile":
        return replace(self, data=data, text=data.decode(errors="replace"))

    def _written(self, key: str) -> str:
        return scalar(load(split_block(self.text.removeprefix(BOM).lstrip())[0] or ""), key).strip()


def folders_in_reach(start: Path) -> list[Path]:
    """Whose skills a session that starts here finds: up to the top of its worktree. The home folder's are global."""
    home = Path.home().resolve()
    folders = list(takewhile(lambda folder: folder != home, (start, *start.parents)))
    top = next((depth for depth, folder in enumerate(folders) if os.path.lexists(folder / ".git")), 0)
    return folders[: top + 1]


class Shelf:
    """What a session finds that starts in the first of `projects`, the others being the folders above it.

    With `alone`, those folders or files stand for the whole library, and a skill in them that lies in no host's root
    is taken as installed for every host.
    """

    def __init__(self, projects: Sequence[Path] = (), alone: Sequence[Path] = ()) -> None:
        self.projects = [*projects, *(path for path in alone if path.is_dir())]
        self.alone = alone
        self._read = cache(_read)
        self.skills_in = cache(self._skills_in)

    @property
    def places(self) -> list[Path | None]:
        return [*self.projects] if self.alone else [*self.projects, None]

    def roots(self, host: str) -> list[Root]:
        return [root for place in self.places for root in layout(host).skill_roots(place)]

    def skills(self, host: str) -> list[SkillFile]:
        """At any depth, in the order of the host's roots."""
        return [*self._loose, *(file for root in self.roots(host) for file in self.skills_in(root.path, root.reach))]

    def commands_in(self, folder: Path, reach: Reach, plugin: str = "") -> list[SkillFile]:
        paths = sorted(folder.rglob("*.md")) if os.path.isdir(folder) else []  # noqa: PTH112
        return [self._file(path, folder, reach, plugin, is_command=True) for path in paths]

    def _skills_in(self, folder: Path, reach: Reach, plugin: str = "") -> list[SkillFile]:
        return [
            SkillFile(found.path, found.real, folder, found.folders, reach, *self._read(found.real), plugin)
            for found in sightings(Root(folder, reach, "", nested=True))
        ]

    @cached_property
    def _loose(self) -> list[SkillFile]:
        return [self._file(path, path.parent.parent, "project") for path in self._loose_paths()]

    def _loose_paths(self) -> Iterator[Path]:
        roots = {root.path for host in HOSTS for root in self.roots(host)}
        for given in self.alone:
            if not given.is_dir():
                yield given
            for file in self.skills_in(given, "project"):
                if (
                    roots.isdisjoint(file.path.parents)
                    and "node_modules" not in file.folders
                    and not file.in_dot_folder
                ):
                    yield file.path

    def _file(self, path: Path, root: Path, reach: Reach, plugin: str = "", *, is_command: bool = False) -> SkillFile:
        real, folders = Path(os.path.realpath(path)), path.parent.relative_to(root).parts
        return SkillFile(path, real, root, folders, reach, *self._read(real), plugin, is_command)


def _read(real: Path) -> tuple[bytes, str, str]:
    try:
        data = read_regular(real)
    except OSError as error:
        return b"", "", str(error.strerror)
    return data, data.decode(errors="replace"), ""
