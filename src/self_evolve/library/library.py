"""The one way for other packages to look at skills and instruction files."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from self_evolve.control import projects
from self_evolve.control.project_identity import root_of
from self_evolve.control.settings import Settings
from self_evolve.errors import Problem
from self_evolve.history.store import sources
from self_evolve.hosts.common.view.search import SkillSearch
from self_evolve.hosts.registry import hosts_with, layout
from self_evolve.library.access import why_project_is_unreadable
from self_evolve.library.catalog import Skill, skills_under
from self_evolve.library.every_host import EveryHost
from self_evolve.library.host_views import HostViews
from self_evolve.library.instructions import heading_for, with_rules
from self_evolve.library.loaded import LoadedFiles, is_user_level, resolved
from self_evolve.library.places import Places
from self_evolve.library.skill_index import SkillIndex
from self_evolve.library.targets import Targets
from self_evolve.skills.roots import Reach, Root, folders_in_reach
from self_evolve.store.database import Database


class Library:
    """The skills and instruction files as seen from one project, or with `project=None` from none.

    It answers three questions: what is on disk (`skills`, `instructions`), what a host shows its model (`host_views`),
    and what an installed host reports (`host_objections`, `skills_only_hosts_list`). Each is worked out when first
    asked for, and a skill file is read once, so make a new Library after a file has changed.
    """

    def __init__(self, db: Database | None, settings: Settings, project: str | None, root: str = "") -> None:
        root = root or (projects.get(db, project).root if db and project else "")
        self.reach: Reach = "project" if project or root else "global"
        self.root = Path(root) if Path(root).is_absolute() else None
        self._places = Places(self.reach, self.root, settings)
        self.allowed, self.is_home = self._places.allowed, self._places.is_home
        self._project = None if self.is_home else self.root
        # A change is made for the hosts whose folders are known. If the person uses none of them, it is made for all.
        in_use = _with_layout(sources.hosts_in_use(db) if db else ())
        self.knows_hosts = bool(in_use)
        self.hosts_in_use = in_use or list(hosts_with("layout"))
        self.hosts = _with_layout(sources.hosts_in(db, [project]) if db and project else ()) or self.hosts_in_use
        self._db = db
        self._session_folders = [self._project] if self._project else []
        self._only: Sequence[Path] = ()
        self._host_views: dict[tuple[str, ...], HostViews] = {}

    @classmethod
    def around(cls, db: Database, settings: Settings, folder: Path) -> "Library":
        """Returns the library of the folder's project, whether or not any of its history has been read."""
        return cls(db, settings, None, root_of(db, str(folder)))

    @classmethod
    def without_state(cls, folder: Path, only: Sequence[Path] = ()) -> "Library":
        """Returns what a session that starts in the folder finds, or with `only` what lies at those paths."""
        folders = [] if only else folders_in_reach(folder.absolute())
        library = cls(None, Settings(), None, str(folders[-1]) if folders else "")
        library._session_folders, library._only = folders, only
        return library

    @cached_property
    def unreadable(self) -> Problem | None:
        """Why the project's files cannot be seen. Nothing may then be concluded from their absence."""
        return why_project_is_unreadable(self._project) if self._project else None

    def require_readable(self) -> None:
        if self.unreadable:
            raise self.unreadable

    @cached_property
    def _search(self) -> SkillSearch:
        return SkillSearch({host: layout(host) for host in hosts_with("layout")}, self._session_folders, self._only)

    @cached_property
    def skills(self) -> list[Skill]:
        """The skills of either reach."""
        return skills_under(self._search.all_roots, self.allowed, self._search.scan)

    def host_views(self, judged: Collection[str] = ()) -> HostViews:
        """Returns what each host shows its model. `judged` are the hosts that matter, in place of those installed."""
        return self._host_views.setdefault(tuple(judged), HostViews(self._search, judged))

    def host_objections(self) -> dict[Path, str]:
        """Returns why an installed host would not load a global skill, by real path. Asking takes seconds."""
        from self_evolve.library.host_lists import disagreements

        return disagreements(self.skills)

    def skills_only_hosts_list(self) -> list[tuple[str, str, str]]:
        """Returns the host, the name and why it cannot be changed, of each skill that a host has and `skills` lacks."""
        from self_evolve.library.host_lists import unlisted_by_us

        return unlisted_by_us(self.skills)

    def skill_roots(self) -> set[Path]:
        """Returns the real skill folders of this reach."""
        return self._places.skill_roots()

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
        """The skills of this reach, checked against the installed hosts' own lists. Asking them takes seconds."""
        reasons = self.host_objections() if self.reach == "global" else {}
        return [replace(s, not_a_target=s.not_a_target or reasons.get(s.path, "")) for s in self.own_skills]

    def own_skill(self, name: str) -> Skill | None:
        if all(skill.name != name for skill in self.own_skills):
            return None
        return next(skill for skill in self.confirmed_skills if skill.name == name)

    def skill_at(self, path: Path) -> Skill | None:
        """Returns the skill at this real path, even one that lies in no host's folder."""
        known = next((skill for skill in self.skills if skill.path == path), None)
        if known and known.reach == self.reach:
            return next(skill for skill in self.confirmed_skills if skill.path == path)
        return known or next((skill for skill in self.skills_beside(path) if skill.path == path), None)

    def skills_beside(self, path: Path) -> list[Skill]:
        """Returns the skills in the folder that holds this one's, as if every host read it."""
        roots = [Root(path.parent.parent, "project", host) for host in hosts_with("layout")]
        return skills_under(roots, self.allowed, self._search.scan)

    def takes_lessons(self, skill: Skill) -> bool:
        """Returns whether the skill may be changed and the model can load it by itself, so a lesson there is read."""
        return not skill.not_a_target and skill.path in self._loadable_skills

    @cached_property
    def _loadable_skills(self) -> set[Path]:
        return self.host_views().loadable(self.hosts)

    @cached_property
    def loaded(self) -> LoadedFiles:
        return LoadedFiles(self._project)

    @cached_property
    def targets(self) -> Targets:
        return Targets(self.loaded, self._places, self.hosts)

    @cached_property
    def every_host(self) -> EveryHost:
        """The instruction files as seen by all the hosts in use, whether or not their history has been read.

        A host that has been run has a folder. If none has, they are those installed, or else all.
        """
        views = self.host_views()
        used = _with_layout([*(self.hosts_in_use if self.knows_hosts else ()), *views.used])
        return EveryHost(self.loaded, self._places, used or _with_layout(views.installed) or self.hosts_in_use)

    @cached_property
    def instructions(self) -> dict[Path, str]:
        """The text of each file that the project's hosts load in every session, as far as they load it."""
        return self.loaded.texts(self.hosts)

    @cached_property
    def unread_instructions(self) -> dict[Path, str]:
        """The text of each file that only hosts which are not used here would load."""
        others = self.loaded.texts([host for host in hosts_with("layout") if host not in self.hosts])
        return {path: text for path, text in others.items() if not self.hosts_reading(path)}

    def owns(self, path: Path) -> bool:
        """Returns whether the path is a skill, an instruction file or a host's memory of this reach."""
        own = [
            *(file for host in hosts_with("layout") for file in self.loaded.of(host, self._project)),
            *self.loaded.memory(hosts_with("layout")),
        ]
        return resolved(path) in {*map(resolved, own), *(skill.path for skill in self.own_skills)}

    def is_read_by(self, instruction_file: Path, host: str) -> bool:
        return self.loaded.is_read_by(instruction_file, host)

    def reach_of(self, target: str | None) -> Reach:
        """Returns the reach of a change to the target, which is global for the person's user-level file."""
        return "global" if target and is_user_level(Path(target)) else self.reach

    def project_roots(self) -> Collection[str]:
        return projects.roots(self._db) if self._db else ()

    def instruction_file_saying(self, text: str, *, personal: bool = False) -> Path:
        """Returns the real file in which to mend the text. For a personal habit, only one of the person's own files."""
        holders = [path for path, whole in self.instructions.items() if text.replace("\r\n", "\n") in whole]
        memory = self.loaded.memory(self.hosts)
        for path in (path for path in holders if path not in memory):
            is_of_all_projects = any(path in self.loaded.of(host, None) for host in self.hosts)
            if personal and is_of_all_projects:
                return self._places.real(path, user_level=True)
            if self.owns(path) and (not personal or self.targets.is_personal(path)):
                return self._places.real(path)
        if not holders:
            raise Problem("CANNOT_EDIT", "The text to replace is in no instruction file.", "Draft it again.")
        whose = "a file of the team's, and this habit is yours" if personal else "a global file"
        whose = "the notes that the host keeps for itself" if holders[0] in memory else whose
        raise Problem("CANNOT_EDIT", f"The text to replace is in {holders[0]}, {whose}.", "Change it there by hand.")

    def instruction_file(self, only_host: str = "", *, personal: bool = False) -> Path:
        """Returns the real file in which a new rule would go, if it has room."""
        return self.added_to_instructions(lambda data: data, only_host, personal=personal)[0]

    def has_personal_file(self) -> bool:
        """Whether a personal rule would stay in this project, and not go in a user-level file."""
        with suppress(Problem):
            return self.targets.is_personal(self.instruction_file(personal=True))
        return False

    def added_to_instructions(
        self, add: Callable[[bytes], bytes], only_host: str = "", *, personal: bool = False
    ) -> tuple[Path, bytes | None, bytes]:
        """Returns the best real file that can take the addition, with its bytes before and after.

        Raises if none can.
        """
        return self.targets.first_with_room(add, [only_host] if only_host else self.hosts, personal=personal)

    def heading_for(self, rule: str, *, about_a_command: bool = False, personal: bool = False) -> str | None:
        """Returns the heading for the rule in the file in which it would go. None also if there is no such file."""
        with suppress(Problem):
            _, original, _ = self.added_to_instructions(lambda data: with_rules(data, [rule], None), personal=personal)
            return heading_for((original or b"").decode(errors="replace"), rule, about_a_command=about_a_command)
        return None

    def hosts_reading(self, instruction_file: Path) -> list[str]:
        return self.targets.readers(instruction_file)

    def hosts_reading_any(self, paths: Collection[str]) -> set[str]:
        return {host for path in paths for host in self.hosts_reading(Path(path))}

    def place_for(self, name: str, inside: Path | None = None) -> tuple[Path | None, list[Path]]:
        """Returns the real folder for a new skill, and links to it for the hosts that would not find it there."""
        return self._places.for_new_skill(name, inside, self.hosts, self.hosts_in_use)

    def hosts_without(self, skill_folders: Collection[Path]) -> list[str]:
        """Returns the hosts in use that would find a skill in none of these folders."""
        return [host for host in self.hosts_in_use if not self._places.finds_any(host, skill_folders)]

    def project_file(self, name: str) -> Path:
        """Returns the real path of a file that only a project can have. Raises if it may not be written."""
        if self._project is None:
            message = "Guards and team files belong to one project, and this is not about a project's folder."
            raise Problem("NO_PROJECT_FOLDER", message, "In the project's folder, run: self-evolve guard add --help")
        return self._places.real(self._project / name)

    def require_writable(self, path: str) -> None:
        """Raises unless self-evolve may write there. A link is judged by where it lies, not by where it leads."""
        lies_at = Path(path).parent if Path(path).is_symlink() else Path(path)
        self._places.real(lies_at, user_level=is_user_level(lies_at))


def _with_layout(hosts: Collection[str]) -> list[str]:
    return [host for host in hosts_with("layout") if host in hosts]
