"""Finds the SKILL.md files under a root, following links as the hosts do."""

import os
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from self_evolve.skills.roots import Root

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
    """Each entry's name, real path and whether it is a folder. Hosts skip what they cannot open, and so do we."""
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
