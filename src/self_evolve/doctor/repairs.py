"""Builds the one change that makes a skill's mechanical repairs. It writes nothing."""

import os
from collections.abc import Iterable
from functools import cache, cached_property, lru_cache
from pathlib import Path

from msgspec import Struct

from self_evolve.doctor.checks.frontmatter import mended
from self_evolve.hosts.names import HOSTS
from self_evolve.hosts.registry import hosts_with, layout, viewer
from self_evolve.library.catalog import Skill
from self_evolve.library.host_views import HostViews
from self_evolve.library.library import Library
from self_evolve.recommend.change import Change
from self_evolve.skills.scan import SkillFile
from self_evolve.text.commands import allowlist_command
from self_evolve.text.sentences import listed

_mended = lru_cache(maxsize=256)(mended)


class Repair(Struct, frozen=True):
    change: Change
    steps: list[str]
    """What it does, each as an order in lower case."""


def repaired_text(views: HostViews, file: SkillFile) -> tuple[bytes, list[str]]:
    """Returns the repaired bytes and the steps taken. A name is changed only if that gets the skill into more hosts."""
    folder = file.real.parent.name
    seen_as = {entry.file.path.parent.name for entry in views.entries[file.real].values()}
    # Not where the folder's name would make it another skill's rival, or suit only one link.
    is_free = seen_as == {folder} and views.files_named.get(folder, set()) <= {file.real}
    choices = [_mended(file.data, name) for name in ("", folder if is_free else "")]
    viewers = [viewer(host) for host in hosts_with("view")]
    return max(choices, key=lambda choice: sum(one.read(file.with_data(choice[0])).can_load for one in viewers))


class Repairs:
    def __init__(self, views: HostViews, library: Library) -> None:
        self._survey, self._library = views, library
        self._beside: dict[Path, dict[Path, Skill]] = {}
        self._roots = cache(lambda host, place: [root.path for root in layout(host).skill_roots(place)])
        self._link_folder = cache(self._real_if_allowed)

    def of(self, file: SkillFile, link_for: Iterable[str]) -> Repair | None:
        content, steps = repaired_text(self._survey, file)
        links = self.links_of(file, link_for)
        if links:
            steps = [*steps, f"link its folder for {listed([HOSTS[host] for host in links])}"]
        change = Change(str(file.real), file.data, content, tuple(dict.fromkeys(map(str, links.values()))))
        return Repair(change, steps) if steps else None

    def links_of(self, file: SkillFile, hosts: Iterable[str]) -> dict[str, Path]:
        """Returns a link for each of these hosts that does not find the file, and would load it once it is repaired."""
        place, name = self._library.root if file.reach == "project" else None, file.path.parent.name
        is_plain = len(file.folders) == 1 and not file.in_dot_folder and not file.path.is_symlink()
        in_reach = file.reach == "global" or (place is not None and file.root.parent.parent == place)
        links: dict[str, Path] = {}
        for host in hosts if is_plain and in_reach and not self._survey.is_switched_off(file) else ():
            if host in self._survey.entries[file.real]:
                continue
            entry = viewer(host).read(file.with_data(repaired_text(self._survey, file)[0]))
            real_roots = [self._link_folder(root, place) for root in self._roots(host, place)]
            folder = next((link.parent for link in links.values() if link.parent in real_roots), real_roots[0])
            is_new = entry.listed and entry.name not in self._survey.names[host]
            if folder and is_new and not os.path.lexists(folder / name):
                links[host] = folder / name
        return links

    def obstacle(self, file: SkillFile) -> str:
        """Returns why nothing may be written to the file, or ""."""
        skill = self._known.get(file.real) or self._skills_beside(file.real).get(file.real)
        if skill is None:
            return "It is not a SKILL.md in a folder of its own."
        approval = f" To approve it: {allowlist_command(skill.link_root)}" if skill.link_root else ""
        return skill.not_writable and skill.not_writable + approval

    def _real_if_allowed(self, root: Path, place: Path | None) -> Path | None:
        real, home = Path(os.path.realpath(root)), Path.home()
        unlinked = home.resolve() / root.relative_to(home) if root.is_relative_to(home) else root
        return real if any(map(real.is_relative_to, (place or unlinked, *self._library.allowed))) else None

    @cached_property
    def _known(self) -> dict[Path, Skill]:
        return {skill.path: skill for skill in self._library.skills}

    def _skills_beside(self, path: Path) -> dict[Path, Skill]:
        folder = path.parent.parent
        if folder not in self._beside:
            self._beside[folder] = {skill.path: skill for skill in self._library.skills_beside(path)}
        return self._beside[folder]
