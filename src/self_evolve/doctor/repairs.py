"""The one change that makes a skill's mechanical repairs. It is only ever offered."""

import os
from collections.abc import Iterable
from functools import cache, cached_property, lru_cache
from pathlib import Path
from shlex import quote

from msgspec import Struct

from self_evolve.doctor.checks.frontmatter import mended
from self_evolve.doctor.survey import Survey
from self_evolve.hosts.common.view.shelf import SkillFile
from self_evolve.hosts.names import HOSTS
from self_evolve.hosts.registry import layout, viewer
from self_evolve.library.catalog import Skill, scan
from self_evolve.library.library import Library
from self_evolve.recommend.change import Change
from self_evolve.skills.roots import Root
from self_evolve.text.sentences import listed

_mended = lru_cache(maxsize=256)(mended)


class Repair(Struct, frozen=True):
    change: Change
    steps: list[str]
    """What it does, each as an order in lower case."""


def repaired_text(survey: Survey, file: SkillFile) -> tuple[bytes, list[str]]:
    """The bytes, and the steps that lead to them. A name is changed only if that gets it into more hosts."""
    folder = file.real.parent.name
    seen_as = {entry.file.path.parent.name for entry in survey.entries[file.real].values()}
    # Not where the folder's name would make it another skill's rival, or suit only one link.
    is_free = seen_as == {folder} and survey.files_named.get(folder, set()) <= {file.real}
    choices = [_mended(file.data, name) for name in ("", folder if is_free else "")]
    return max(choices, key=lambda choice: sum(viewer(host).read(file.holding(choice[0])).can_load for host in HOSTS))


class Repairs:
    def __init__(self, survey: Survey, library: Library) -> None:
        self._survey, self._library = survey, library
        self._skills_in = cache(self._scan)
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
        """For those of these hosts that do not come upon the file, and would load it once its text is repaired."""
        place, name = self._library.root if file.reach == "project" else None, file.path.parent.name
        is_plain = len(file.folders) == 1 and not file.in_dot_folder and not file.path.is_symlink()
        in_reach = file.reach == "global" or (place is not None and file.root.parent.parent == place)
        links: dict[str, Path] = {}
        for host in hosts if is_plain and in_reach and not self._survey.is_switched_off(file) else ():
            if host in self._survey.entries[file.real]:
                continue
            entry = viewer(host).read(file.holding(repaired_text(self._survey, file)[0]))
            real_roots = [self._link_folder(root, place) for root in self._roots(host, place)]
            folder = next((link.parent for link in links.values() if link.parent in real_roots), real_roots[0])
            is_new = entry.listed and entry.name not in self._survey.names[host]
            if folder and is_new and not os.path.lexists(folder / name):
                links[host] = folder / name
        return links

    def obstacle(self, file: SkillFile) -> str:
        """Why nothing may be written to the file, or ""."""
        skill = self._known.get(file.real) or self._skills_in(file.real.parent.parent).get(file.real)
        if skill is None:
            return "It is not a SKILL.md in a folder of its own."
        approval = f" To approve it: self-evolve allowlist add {quote(str(skill.link_root))}" if skill.link_root else ""
        return skill.not_writable and skill.not_writable + approval

    def _real_if_allowed(self, root: Path, place: Path | None) -> Path | None:
        real, home = Path(os.path.realpath(root)), Path.home()
        unlinked = home.resolve() / root.relative_to(home) if root.is_relative_to(home) else root
        return real if any(map(real.is_relative_to, (place or unlinked, *self._library.allowed))) else None

    @cached_property
    def _known(self) -> dict[Path, Skill]:
        return {skill.path: skill for skill in self._library.skills}

    def _scan(self, folder: Path) -> dict[Path, Skill]:
        return {skill.path: skill for skill in scan([Root(folder, "project", "")], self._library.allowed)}
