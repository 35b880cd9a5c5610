"""Finds skill files, following links as the hosts do, and reads each once."""

import os
from collections import deque
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from self_evolve.skills.document import Document, parse
from self_evolve.skills.frontmatter import BOM, load_block, scalar, split_block
from self_evolve.skills.reading import read_regular
from self_evolve.skills.roots import Reach, Root

SKILL_FILE = "SKILL.md"
# A link can lead to a whole disk. Shallow folders are visited first, so the limits cost only deep ones.
_MAX_DEPTH = 6
_MAX_DEEP_FOLDERS = 20_000


class Sighting(Struct, frozen=True):
    root: Root
    folders: tuple[str, ...]
    """The names between the root and the file."""
    real: Path

    @property
    def path(self) -> Path:
        return self.root.path.joinpath(*self.folders, SKILL_FILE)


class SkillFile(Struct, frozen=True):
    """A skill's file as it was found in one folder. Several may lead to the same `real` file."""

    path: Path
    """The path at which a host finds it, perhaps by way of links."""
    real: Path
    root: Path
    folders: tuple[str, ...]
    """The names between the root and the file."""
    reach: Reach
    data: bytes
    text: str
    unreadable: str
    """Why it could not be read, or ""."""
    plugin: str = ""
    is_command: bool = False
    """Whether it is a slash command's file, which some hosts list among the skills."""

    @property
    def is_own(self) -> bool:
        """Whether it is the person's own skill, and not a plugin's or a command."""
        return not self.plugin and not self.is_command

    @property
    def name(self) -> str:
        """The name as it is written, whatever a host makes of it."""
        return self._written("name") or self.path.parent.name

    @property
    def description(self) -> str:
        return self._written("description")

    @property
    def document(self) -> Document:
        return _parsed(self.data)

    @property
    def in_dot_folder(self) -> bool:
        return any(name.startswith(".") for name in self.folders)

    def with_data(self, data: bytes) -> "SkillFile":
        return replace(self, data=data, text=data.decode(errors="replace"))

    def _written(self, key: str) -> str:
        return scalar(load_block(split_block(self.text.removeprefix(BOM).lstrip())[0] or ""), key).strip()


class Scan:
    """The skill files on disk at one moment. Each folder is searched and each file is read when first asked for."""

    def __init__(self) -> None:
        self._found: dict[tuple[Path, Reach, str, bool], list[SkillFile]] = {}
        self._contents: dict[Path, tuple[bytes, str, str]] = {}

    def skills_in(self, folder: Path, reach: Reach, plugin: str = "", *, nested: bool = True) -> list[SkillFile]:
        """Returns the skills at any depth, or without `nested` only those at `<folder>/<name>/SKILL.md`."""
        key = folder, reach, plugin, nested
        if key not in self._found:
            self._found[key] = [
                SkillFile(found.path, found.real, folder, found.folders, reach, *self._read(found.real), plugin)
                for found in sightings(Root(folder, reach, "", nested))
            ]
        return self._found[key]

    def commands_in(self, folder: Path, reach: Reach, plugin: str = "") -> list[SkillFile]:
        paths = sorted(folder.rglob("*.md")) if os.path.isdir(folder) else []  # noqa: PTH112
        return [replace(self.file_at(path, folder, reach), plugin=plugin, is_command=True) for path in paths]

    def file_at(self, path: Path, root: Path, reach: Reach) -> SkillFile:
        real = Path(os.path.realpath(path))
        return SkillFile(path, real, root, path.parent.relative_to(root).parts, reach, *self._read(real))

    def _read(self, real: Path) -> tuple[bytes, str, str]:
        if real not in self._contents:
            try:
                self._contents[real] = *_with_text(read_regular(real)), ""
            except OSError as error:
                self._contents[real] = b"", "", str(error.strerror)
        return self._contents[real]


# Each project's scan meets the global skills again. These caches let all scans share one copy of each.
_parsed = lru_cache(maxsize=4096)(parse)


@lru_cache(maxsize=4096)
def _with_text(data: bytes) -> tuple[bytes, str]:
    return data, data.decode(errors="replace")


def sightings(root: Root) -> Iterator[Sighting]:
    waiting: deque[tuple[tuple[str, ...], str]] = deque([((), os.path.realpath(root.path))])
    entered = set()
    deep_folders = 0
    while waiting and deep_folders < _MAX_DEEP_FOLDERS:
        folders, real = waiting.popleft()
        deep_folders += len(folders) > 1
        # Below the first level a second way into a folder is a loop, or adds nothing.
        if real in entered and len(folders) > 1:
            continue
        descend = real not in entered and len(folders) < (_MAX_DEPTH if root.nested else 1)
        entered.add(real)
        for name, target, is_folder in _entries(real):
            if name == SKILL_FILE and (folders or root.nested):
                yield Sighting(root, folders, Path(target))
            elif is_folder and descend and name != ".git":
                waiting.append(((*folders, name), target))


def _entries(folder: str) -> list[tuple[str, str, bool]]:
    """Returns each entry's name, real path and whether it is a folder.

    Hosts skip what they cannot open, and so do we.
    """
    try:
        with os.scandir(folder) as entries:
            return sorted(filter(None, map(_followed, entries)))
    except OSError:
        return []


def _followed(entry: os.DirEntry[str]) -> tuple[str, str, bool] | None:
    try:
        real = os.path.realpath(entry.path, strict=True) if entry.is_symlink() else entry.path
        return entry.name, real, entry.is_dir()
    except OSError:
        return None
