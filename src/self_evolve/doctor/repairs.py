"""The one change that makes a skill's mechanical repairs. It is only ever offered."""

import os
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property
from pathlib import Path

from msgspec import Struct

from self_evolve.doctor.frontmatter import mended
from self_evolve.doctor.survey import Survey
from self_evolve.hosts.registry import HOSTS, layout, viewer
from self_evolve.hosts.shelf import SkillFile
from self_evolve.recommend.change import Change
from self_evolve.recommend.library import Library
from self_evolve.skills.catalog import Skill, scan
from self_evolve.skills.roots import Root
from self_evolve.text.sentences import listed


class Repair(Struct, frozen=True):
    change: Change
    steps: list[str]
    """What it does, each as an order in lower case."""


class Repairs:
    def __init__(self, survey: Survey, library: Library) -> None:
        self._survey, self._library = survey, library
        self._skills_in = cache(self._scan)
        self._roots = cache(lambda host, place: [root.path for root in layout(host).skill_roots(place)])
        self._link_folder = cache(self._real_if_allowed)
        self._mended = cache(mended)

    def of(self, file: SkillFile, link_for: Iterable[str]) -> Repair | None:
        content, steps = self.text_of(file)
        links = self.links_of(file, link_for)
        if links:
            steps = [*steps, f"link its folder for {listed([HOSTS[host] for host in links])}"]
        change = Change(str(file.real), file.data, content, tuple(dict.fromkeys(map(str, links.values()))))
        return Repair(change, steps) if steps else None

    def text_of(self, file: SkillFile) -> tuple[bytes, list[str]]:
        """It is not given its folder's name where that would make it another skill's rival, or suit only one link."""
        folder = file.real.parent.name
        seen_as = {entry.file.path.parent.name for entry in self._survey.entries[file.real].values()}
        is_free = seen_as == {folder} and self._named[folder] <= {file.real}
        return self._mended(file.data, folder if is_free else "")

    def links_of(self, file: SkillFile, hosts: Iterable[str]) -> dict[str, Path]:
        """For those of these hosts that do not come upon the file, and would load it once its text is repaired."""
        place, name = self._library.root if file.reach == "project" else None, file.path.parent.name
        is_plain = len(file.folders) == 1 and not file.in_dot_folder and not file.path.is_symlink()
        in_reach = file.reach == "global" or (place is not None and file.root.parent.parent == place)
        links: dict[str, Path] = {}
        for host in hosts if is_plain and in_reach and not self._survey.is_switched_off(file) else ():
            if host in self._survey.entries[file.real]:
                continue
            entry, roots = viewer(host).read(file.holding(self.text_of(file)[0])), self._roots(host, place)
            real_roots = [self._link_folder(root, place) for root in roots]
            folder = next((link.parent for link in links.values() if link.parent in real_roots), real_roots[0])
            is_new = entry.listed and entry.name not in self._survey.names[host]
            if folder and is_new and not os.path.lexists(folder / name):
                links[host] = folder / name
        return links

    def obstacle(self, file: SkillFile) -> str:
        """Why nothing may be written to the file, or ""."""
        skill = self._known.get(file.real) or self._skills_in(file.real.parent.parent).get(file.real)
        return skill.not_writable if skill else "It is not a SKILL.md in a folder of its own."

    def _real_if_allowed(self, root: Path, place: Path | None) -> Path | None:
        real, home = Path(os.path.realpath(root)), Path.home()
        unlinked = home.resolve() / root.relative_to(home) if root.is_relative_to(home) else root
        return real if any(map(real.is_relative_to, (place or unlinked, *self._library.allowed))) else None

    @cached_property
    def _named(self) -> dict[str, set[Path]]:
        files: dict[str, set[Path]] = defaultdict(set)
        for view in self._survey.views.values():
            for entry in view.entries:
                if entry.listed:
                    files[entry.name].add(entry.file.real)
        return files

    @cached_property
    def _known(self) -> dict[Path, Skill]:
        return {skill.path: skill for skill in self._library.skills}

    def _scan(self, folder: Path) -> dict[Path, Skill]:
        return {skill.path: skill for skill in scan([Root(folder, "project", "")], self._library.allowed)}
