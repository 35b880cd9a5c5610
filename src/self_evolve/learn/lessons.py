"""Lessons as a person sees them: one project's own, or several projects' as one, with what each still lacks."""

from collections import defaultdict

from msgspec import Struct

from self_evolve.control import off_periods, projects
from self_evolve.control.settings import Settings
from self_evolve.learn import store as evidence
from self_evolve.learn.records import LEDGER, Author, GlobalLesson, Kind, ProjectLesson, Support
from self_evolve.store.database import Database
from self_evolve.store.rows import only_one
from self_evolve.text.sentences import counted, listed

OBSERVATIONS_NEEDED = 3
SESSIONS_NEEDED = 2
LEDGER_LINES_NEEDED = 3


class Lesson(Struct, frozen=True):
    id: str
    kind: Kind
    title: str
    author: Author
    project: str | None
    """None for a global lesson."""
    members: tuple[ProjectLesson, ...]
    observations: int
    sessions: int
    hosts: tuple[str, ...]
    recorded: float
    """When its newest support was recorded."""
    conflicts: tuple[str, ...]
    """The titles of opposite lessons in the same project."""
    reported: int = 0
    """Its ledger lines."""
    cost: int = 0

    @property
    def topic(self) -> str:
        return next((member.topic for member in self.members if member.topic), "")

    @property
    def projects(self) -> set[str]:
        return {member.project for member in self.members}

    @property
    def project_count(self) -> int:
        """A project's lesson may have members from folders that are gone. They count as that project."""
        return 1 if self.project else len(self.projects)

    @property
    def ids(self) -> set[str]:
        """Every id under which it has been known, since a lesson can become global and cease to be."""
        return {self.id} | {found for member in self.members for found in (member.id, member.global_lesson) if found}

    @property
    def lacks(self) -> str:
        """A sentence that says why it is not ready, or ""."""
        if self.conflicts:
            return f"It conflicts with: {' '.join(self.conflicts)}"
        if self.reported >= LEDGER_LINES_NEEDED:
            return ""
        if self.reported and not self.sessions:
            return f"It needs {counted(LEDGER_LINES_NEEDED - self.reported, 'more ledger line')}."
        short = (("observation", OBSERVATIONS_NEEDED - self.observations), ("session", SESSIONS_NEEDED - self.sessions))
        missing = [counted(number, f"more {noun}") for noun, number in short if number > 0]
        return f"It needs {listed(missing)}." if missing else ""

    @property
    def ready(self) -> bool:
        return not self.lacks

    @property
    def seen_once(self) -> bool:
        """Whether it is not ready, but is worth a draft anyway."""
        return not self.ready and not self.conflicts and any(member.worth_once for member in self.members)


def current_lessons(db: Database, settings: Settings, evidence_from: float = 0) -> list[Lesson]:
    """Returns the lessons with support or added by hand, the costliest first. An excluded project supports none."""
    support: dict[str, list[Support]] = defaultdict(list, {name: [] for name in evidence.added_by_hand(db)})
    for row in evidence.support(db, evidence_from, settings.count_headless):
        support[row.lesson].append(row)
    excluded = off_periods.excluded_projects(db)
    own = {k: v for k, v in evidence.project_lessons(db).items() if k in support and v.project not in excluded}
    opposed: dict[str, list[ProjectLesson]] = defaultdict(list)
    for lesson_id, other in evidence.opposites(db):
        if other in own:
            opposed[lesson_id].append(own[other])

    topics = {lesson.same_as: lesson for lesson in own.values() if lesson.same_as in own}

    def view(named: ProjectLesson | GlobalLesson, members: list[ProjectLesson]) -> Lesson:
        members = members + [topics[member.id] for member in members if member.id in topics]
        rows = [row for member in members for row in support[member.id]]
        quoted = [row for row in rows if row.host != LEDGER]
        reported = sum(row.observations + row.echoes for row in rows if row.host == LEDGER)
        project = named.project if isinstance(named, ProjectLesson) else None
        return Lesson(
            id=named.id,
            kind=named.kind,
            title=named.title,
            author=named.author,
            project=project,
            members=tuple(members),
            observations=max(reported, sum(row.observations for row in rows)),
            sessions=len({(row.host, row.session) for row in quoted}),
            hosts=tuple(sorted({row.host for row in quoted})),
            recorded=max((row.recorded for row in rows), default=0),
            conflicts=tuple(other.title for other in opposed[named.id] if other.project == project),
            reported=reported,
            cost=sum(row.cost for row in rows),
        )

    families: dict[str | None, list[ProjectLesson]] = defaultdict(list)
    for lesson in (lesson for lesson in own.values() if lesson.same_as not in topics):
        families[lesson.global_lesson].append(lesson)
    shared = evidence.global_lessons(db)
    unidentified, replaced = projects.unidentified(db), projects.replaced(db)
    found = []
    for global_id, members in families.items():
        certain = {member.project for member in members} - unidentified - replaced
        spread = global_id and (shared[global_id].global_target or len(certain) > 1)
        is_unopposed = not any(opposed[member.id] for member in members)
        # A rule that is contradicted anywhere does not hold everywhere.
        if global_id and spread and is_unopposed:
            found.append(view(shared[global_id], members))
        elif global_id and is_unopposed and (lost := [one for one in members if one.project in unidentified]):
            # A folder that is gone, and taught what one project teaches, is taken for a part of that project.
            first, *rest = sorted(members, key=lambda one: (one.project not in certain, one not in lost))
            found.append(view(first, [first, *(one for one in rest if one in lost)]))
            found += [view(one, [one]) for one in rest if one not in lost]
        else:
            found += [view(member, [member]) for member in members]
    return sorted(found, key=lambda lesson: (-lesson.cost, -lesson.observations, -lesson.sessions, lesson.title))


def counted_for(db: Database, project: str) -> list[str]:
    """Returns the project, and the folders that are gone whose evidence counts for it, also while it is excluded."""
    unidentified, replaced = projects.unidentified(db), projects.replaced(db)
    families: dict[str, set[str]] = defaultdict(set)
    for lesson in evidence.project_lessons(db).values() if unidentified else ():
        families[lesson.global_lesson or lesson.id].add(lesson.project)
    lost = {one for family in families.values() if family - unidentified - replaced == {project} for one in family}
    return [project, *sorted(((lost | projects.rooted_in_folders_of(db, project)) & unidentified) - {project})]


def find_lesson(lessons: list[Lesson], id_start: str) -> Lesson:
    start = id_start.strip().lower()
    found = [lesson for lesson in lessons if lesson.id == start]
    found = found or [lesson for lesson in lessons if start and any(name.startswith(start) for name in lesson.ids)]
    return only_one(found, "lesson", id_start, "self-evolve inspect eligibility")
