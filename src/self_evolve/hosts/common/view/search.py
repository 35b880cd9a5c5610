"""The folders in which the hosts look for skills, for a session that starts in one place."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from self_evolve.skills.roots import Layout, Root, is_sample_data
from self_evolve.skills.scan import Scan, SkillFile


class SkillSearch:
    """What a session finds that starts in the first of `projects`, the others being the folders above it.

    With `only`, those folders or files stand for the whole library, and a skill in them that lies in no host's root
    is taken as installed for every host.
    """

    def __init__(self, layouts: Mapping[str, Layout], projects: Sequence[Path] = (), only: Sequence[Path] = ()) -> None:
        self.scan = Scan()
        self.projects = [*projects, *(path for path in only if path.is_dir())]
        self.only = only
        self.places: list[Path | None] = [*self.projects] if only else [*self.projects, None]
        self._layouts = layouts

    @cached_property
    def all_roots(self) -> list[Root]:
        return [root for place in self.places for one in self._layouts.values() for root in one.skill_roots(place)]

    def roots(self, host: str) -> list[Root]:
        return [root for root in self.all_roots if root.host == host]

    def skills(self, host: str) -> list[SkillFile]:
        """Returns the files at any depth, in the order of the host's roots."""
        in_roots = (file for root in self.roots(host) for file in self.scan.skills_in(root.path, root.reach))
        return [*self._outside_roots, *in_roots]

    def are_installed_together(self, files: Iterable[SkillFile]) -> bool:
        """Whether a person would have them all. Separate collections outside the hosts' folders are not known to be."""
        return len({file.root if file.path in self._paths_outside_roots else None for file in files}) < 2

    @cached_property
    def _outside_roots(self) -> list[SkillFile]:
        return [self.scan.file_at(path, path.parent.parent, "project") for path in self._paths_outside_roots]

    @cached_property
    def _paths_outside_roots(self) -> dict[Path, None]:
        return dict.fromkeys(self._find_outside_roots())

    def _find_outside_roots(self) -> Iterator[Path]:
        roots = {root.path for root in self.all_roots}
        for given in self.only:
            if not given.is_dir():
                yield given
            for file in self.scan.skills_in(given, "project"):
                is_hidden = is_sample_data(file.folders[:-1]) or file.in_dot_folder
                if roots.isdisjoint(file.path.parents) and not is_hidden:
                    yield file.path
