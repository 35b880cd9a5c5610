"""The skills and instruction files that the hosts load, and where a new one would go."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from self_evolve.control import projects
from self_evolve.control.project_identity import root_of
from self_evolve.control.settings import Settings
from self_evolve.errors import Problem
from self_evolve.history.store import sources
from self_evolve.hosts.names import HOSTS
from self_evolve.hosts.registry import layout
from self_evolve.library.catalog import Skill, scan
from self_evolve.library.instructions import heading_for, with_rules
from self_evolve.library.loadable import loadable_skills
from self_evolve.library.loaded import LoadedFiles, is_user_level, resolved
from self_evolve.library.skill_index import SkillIndex
from self_evolve.library.targets import NO_PLACE, Targets, no_file_is_read
from self_evolve.skills.reading import read
from self_evolve.skills.roots import Reach, Root
from self_evolve.store.database import Database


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
        self._db = db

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
        return {resolved(root.path) for root in _roots(HOSTS, self._place())}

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
        from self_evolve.library.host_lists import disagreements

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

    def takes_lessons(self, skill: Skill) -> bool:
        """Whether it may be changed, and the model can load it by itself. Elsewhere a lesson would not be read."""
        return not skill.not_a_target and skill.path in self._loadable_skills

    @cached_property
    def _loadable_skills(self) -> set[Path]:
        return loadable_skills(self._places[0], self.hosts)

    @cached_property
    def loaded(self) -> LoadedFiles:
        return LoadedFiles(self._places[0])

    @cached_property
    def targets(self) -> Targets:
        return Targets(self.loaded, self.hosts)

    @cached_property
    def instructions(self) -> dict[Path, str]:
        """What the project's hosts load in every session, of either reach, and of each file only the part they load."""
        return self.loaded.texts(self.hosts)

    @cached_property
    def unread_instructions(self) -> dict[Path, str]:
        """The files that only hosts which are not used here would load."""
        others = self.loaded.texts([host for host in HOSTS if host not in self.hosts])
        return {path: text for path, text in others.items() if not self.hosts_reading(path)}

    def owns(self, path: Path) -> bool:
        """It is a skill, an instruction file or a host's memory of this reach."""
        own = [
            *(file for host in HOSTS for file in self.loaded.of(host, self._places[0])),
            *self.loaded.memory([*HOSTS]),
        ]
        return resolved(path) in {*map(resolved, own), *(skill.path for skill in self.own_skills)}

    def is_read_by(self, instruction_file: Path, host: str) -> bool:
        return self.loaded.is_read_by(instruction_file, host)

    def reach_of(self, target: str | None) -> Reach:
        """A project's lesson reaches further than its project if it goes in the person's user-level file."""
        return "global" if target and is_user_level(Path(target)) else self.reach

    def project_roots(self) -> Collection[str]:
        return projects.roots(self._db)

    def instruction_file_saying(self, text: str, *, personal: bool = False) -> Path:
        """The real file in which to mend the text. For a personal habit, only one of the person's own files."""
        holders = [path for path, whole in self.instructions.items() if text.replace("\r\n", "\n") in whole]
        memory = self.loaded.memory(self.hosts)
        for path in (path for path in holders if path not in memory):
            is_of_all_projects = any(path in self.loaded.of(host, None) for host in self.hosts)
            if personal and is_of_all_projects:
                return self._real(path, user_level=True)
            if self.owns(path) and (not personal or self.targets.is_personal(path)):
                return self._real(path)
        if not holders:
            raise Problem("CANNOT_EDIT", "The text to replace is in no instruction file.", "Draft it again.")
        whose = "a file of the team's, and this habit is yours" if personal else "a global file"
        whose = "the notes that the host keeps for itself" if holders[0] in memory else whose
        raise Problem("CANNOT_EDIT", f"The text to replace is in {holders[0]}, {whose}.", "Change it there by hand.")

    def instruction_file(self, only_host: str = "", *, personal: bool = False) -> Path:
        """The real file in which a new rule would go, if it has room."""
        return self.added_to_instructions(lambda data: data, only_host, personal=personal)[0]

    def added_to_instructions(
        self, add: Callable[[bytes], bytes], only_host: str = "", *, personal: bool = False
    ) -> tuple[Path, bytes | None, bytes]:
        """The best real file that can take the addition, with its bytes before and after. Raises if none can."""
        obstacles = []
        for path, is_user_level_file in self._candidates(only_host, personal=personal):
            try:
                self.targets.require_lasting(path)
                real = self._real(path, user_level=is_user_level_file)
                original = read(real)
                content = add(original or b"")
                self.targets.require_within_limits(real, original or b"", content)
            except Problem as problem:
                if problem.code != NO_PLACE:
                    raise
                obstacles.append(problem)
            else:
                return real, original, content
        raise obstacles[0] if obstacles else no_file_is_read()

    def _candidates(self, only_host: str, *, personal: bool) -> Iterator[tuple[Path, bool]]:
        """Each file, and whether it was chosen as a user-level one."""
        hosts = [only_host] if only_host else self.hosts
        if personal:
            yield from ((path, False) for path in self.targets.personal(hosts))
        place = None if personal else self._place()
        yield from ((path, place is None) for path in self.targets.shared(place, hosts))

    def heading_for(self, rule: str, *, about_a_command: bool = False, personal: bool = False) -> str | None:
        """The heading for the rule in the file in which it would go. None also if there is no such file."""
        with suppress(Problem):
            _, original, _ = self.added_to_instructions(lambda data: with_rules(data, [rule], None), personal=personal)
            return heading_for((original or b"").decode(errors="replace"), rule, about_a_command=about_a_command)
        return None

    def hosts_reading(self, instruction_file: Path) -> list[str]:
        return self.targets.readers(instruction_file)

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
        return resolved(root) / name, links

    def hosts_without(self, skill_folders: Collection[Path]) -> list[str]:
        place = self._place()
        return [host for host in self.hosts_in_use if not any(_reads(host, place, f.parent) for f in skill_folders)]

    def require_writable(self, path: str) -> None:
        """A link that is to be removed is judged by where it lies, not by where it leads."""
        lies_at = Path(path).parent if Path(path).is_symlink() else Path(path)
        self._real(lies_at, user_level=is_user_level(lies_at))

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

    def _real(self, path: Path, *, user_level: bool = False) -> Path:
        """Follows links, but only to where the person has agreed that self-evolve may write."""
        real = resolved(path)
        if self.root and not user_level:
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
                f"{path} leads through a link to {real}, which self-evolve may not write to.",
                f"self-evolve allowlist add {real.parent if real.suffix else real} --confirm UPDATE ALLOWLIST",
                consequence="Nothing was written.",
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


def _reads(host: str, place: Path | None, root: Path) -> bool:
    return resolved(root) in (resolved(known.path) for known in layout(host).skill_roots(place))


def _widest_root(hosts: list[str], place: Path | None) -> Path:
    firsts = [layout(host).skill_roots(place)[0].path for host in hosts]
    return max(firsts, key=lambda root: sum(_reads(host, place, root) for host in hosts))
