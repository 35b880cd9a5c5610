"""The skills and instruction files that the hosts load, and where a new one would go."""

import os
from collections.abc import Collection
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from self_evolve.control.settings import Settings
from self_evolve.errors import Problem
from self_evolve.hosts.registry import HOSTS, layout
from self_evolve.learn.projects import root_of
from self_evolve.recommend.skill_index import SkillIndex
from self_evolve.skills.catalog import Skill, scan
from self_evolve.skills.roots import Reach, Root
from self_evolve.store import projects, sources
from self_evolve.store.database import Database

_LARGEST_INSTRUCTIONS = 1 << 20


class Library:
    """As seen from one project, or with `project=None` from none."""

    def __init__(self, db: Database, settings: Settings, project: str | None, root: str = "") -> None:
        root = root or (projects.get(db, project).root if project else "")
        self.reach: Reach = "project" if project or root else "global"
        self.root = Path(root) if Path(root).is_absolute() else None
        self.creation_root = Path(settings.creation_root) if settings.creation_root else None
        self.allowed = [*map(Path, settings.allowlist), *filter(None, [self.creation_root])]
        self.knows_hosts = bool(sources.hosts_in_use(db))
        self.hosts_in_use = _in_order(sources.hosts_in_use(db)) or list(HOSTS)
        self.hosts = _in_order(sources.hosts_in(db, [project]) if project else ()) or self.hosts_in_use

    @classmethod
    def around(cls, db: Database, settings: Settings, folder: Path) -> "Library":
        """As seen from a folder, whether or not any history of its project has been read."""
        return cls(db, settings, None, root_of(db, str(folder)))

    @cached_property
    def is_home(self) -> bool:
        """What the hosts read there, they read in every project."""
        return self.root == Path.home().resolve()

    @cached_property
    def skills(self) -> list[Skill]:
        """Of either reach."""
        return scan([root for place in self._places for root in _roots(HOSTS, place)], self.allowed)

    def skill_roots(self) -> set[Path]:
        """The real folders of this reach."""
        return {_resolved(root.path) for root in _roots(HOSTS, self._place())}

    @cached_property
    def index(self) -> SkillIndex:
        return SkillIndex(self.skills)

    @cached_property
    def project_skills(self) -> list[Skill]:
        return [skill for skill in self.skills if skill.reach == "project"]

    @cached_property
    def own_skills(self) -> list[Skill]:
        return [skill for skill in self.skills if skill.reach == self.reach]

    @cached_property
    def confirmed_skills(self) -> list[Skill]:
        """`own_skills`, held against the installed hosts' own lists. Asking them takes seconds."""
        from self_evolve.hosts.listing import disagreements

        reasons = disagreements(self.skills) if self.reach == "global" else {}
        return [replace(s, not_a_target=s.not_a_target or reasons.get(s.path, "")) for s in self.own_skills]

    def own_skill(self, name: str) -> Skill | None:
        if all(skill.name != name for skill in self.own_skills):
            return None
        return next(skill for skill in self.confirmed_skills if skill.name == name)

    def skill_at(self, path: Path) -> Skill | None:
        """By its real path. A person may name a skill that lies in no host's folder, as its author does."""
        known = next((skill for skill in self.skills if skill.path == path), None)
        if known and known.reach == self.reach:
            return next(skill for skill in self.confirmed_skills if skill.path == path)
        return known or next((skill for skill in self.skills_beside(path) if skill.path == path), None)

    def skills_beside(self, path: Path) -> list[Skill]:
        return scan([Root(path.parent.parent, "project", host) for host in HOSTS], self.allowed)

    @cached_property
    def instructions(self) -> dict[Path, str]:
        """The text of those that exist, of either reach."""
        found = {}
        for path in (
            path for place in self._places for host in HOSTS for path in layout(host).instruction_files(place)
        ):
            with suppress(OSError):
                if path.is_file() and path.stat().st_size <= _LARGEST_INSTRUCTIONS:
                    found[path] = path.read_text(encoding="utf-8-sig", errors="replace")
        return found

    def owns(self, path: Path) -> bool:
        """It is a skill or an instruction file of this reach."""
        own = [file for host in HOSTS for file in layout(host).instruction_files(self._places[0])]
        return _resolved(path) in {*map(_resolved, own), *(skill.path for skill in self.own_skills)}

    def is_read_by(self, instruction_file: Path, host: str) -> bool:
        read = (path for place in self._places for path in layout(host).instruction_files(place))
        return _resolved(instruction_file) in map(_resolved, read)

    def instruction_file_saying(self, text: str) -> Path:
        found = (path for path, whole in self.instructions.items() if text in whole and self.owns(path))
        if (path := next(found, None)) is None:
            raise Problem("CANNOT_EDIT", "The text to replace is in no instruction file.", "Draft it again.")
        return self._real(path)

    def instruction_file(self, only_host: str = "") -> Path:
        """The real file that most of the hosts in use load, one that exists before one that does not."""
        listed = [
            layout(host).instruction_files(self._place())[0] for host in ([only_host] if only_host else self.hosts)
        ]
        best = max(listed, key=lambda path: (len(self.hosts_reading(path)), path.exists()))
        return self._real(best)

    def hosts_reading(self, instruction_file: Path) -> list[str]:
        real = _resolved(instruction_file)
        return [host for host in self.hosts if real in map(_resolved, layout(host).instruction_files(self._place()))]

    def hosts_reading_any(self, paths: Collection[str]) -> set[str]:
        return {host for path in paths for host in self.hosts_reading(Path(path))}

    def place_for(self, name: str, inside: Path | None = None) -> tuple[Path | None, list[Path]]:
        """The real folder for a new skill, and links to it for the hosts that would not find it there."""
        place = self._place()
        root = self._real(place / (inside or _widest_root(self.hosts, place))) if place else self.creation_root
        if root is None:
            return None, []
        links: list[Path] = []
        left = [host for host in self.hosts_in_use if not _reads(host, place, root)]
        while left:
            other = _widest_root(left, place)
            left = [host for host in left if not _reads(host, place, other)]
            with suppress(Problem):  # Review names a host that is left without a link.
                links.append(self._real(other) / name)
        return _resolved(root) / name, links

    def hosts_without(self, skill_folders: Collection[Path]) -> list[str]:
        place = self._place()
        return [host for host in self.hosts_in_use if not any(_reads(host, place, f.parent) for f in skill_folders)]

    def require_writable(self, path: str) -> None:
        """A link that is to be removed is judged by where it lies, not by where it leads."""
        self._real(Path(path).parent if Path(path).is_symlink() else Path(path))

    @property
    def _places(self) -> list[Path | None]:
        return [self.root, None] if self.root and not self.is_home else [None]

    def _place(self) -> Path | None:
        if self.reach == "project" and (self.root is None or self.is_home):
            raise Problem(
                "NO_PROJECT_FOLDER",
                "These sessions ran in no project folder, and the lesson is too particular for a global change.",
                "Put the rule in a skill yourself, or reject the lesson's draft.",
            )
        return self.root

    def _real(self, path: Path) -> Path:
        """Follows links, but only to where the person has agreed that self-evolve may write."""
        real = _resolved(path)
        if self.root:
            known = [self.root]
        else:
            home = Path.home()
            listed = [root.path for root in _roots(HOSTS, None)]
            listed += [file for host in HOSTS for file in layout(host).instruction_files(None)]
            # The home folder itself may be reached through a link, which leads nowhere else.
            known = [home.resolve() / p.relative_to(home) if p.is_relative_to(home) else p for p in listed]
        if not any(real.is_relative_to(folder) for folder in [*known, *self.allowed]):
            raise Problem(
                "UNSAFE_PATH",
                f"{path} leads through a link to {real}, which self-evolve may not write to. Nothing was written.",
                f"self-evolve allowlist add {real.parent if real.suffix else real} --confirm UPDATE ALLOWLIST",
            )
        return real


def global_root_choices() -> dict[Path, list[str]]:
    """Each host's own global folder, with all the hosts that read it."""
    firsts = dict.fromkeys(layout(host).skill_roots(None)[0].path for host in HOSTS)
    return {root: [host for host in HOSTS if _reads(host, None, root)] for root in firsts}


def _in_order(hosts: Collection[str]) -> list[str]:
    return [host for host in HOSTS if host in hosts]


def _roots(hosts: Collection[str], place: Path | None) -> list[Root]:
    return [root for host in hosts for root in layout(host).skill_roots(place)]


def _resolved(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _reads(host: str, place: Path | None, root: Path) -> bool:
    return _resolved(root) in (_resolved(known.path) for known in layout(host).skill_roots(place))


def _widest_root(hosts: list[str], place: Path | None) -> Path:
    firsts = [layout(host).skill_roots(place)[0].path for host in hosts]
    return max(firsts, key=lambda root: sum(_reads(host, place, root) for host in hosts))
