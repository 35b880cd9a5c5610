"""`inspect`: shows what the readers see, the stored evidence, and what each lesson lacks. Changes nothing."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct, to_builtins

from self_evolve.control import projects
from self_evolve.control import settings as settings_store
from self_evolve.control.project_identity import known_project
from self_evolve.draft.eligibility import UNDRAFTED, Eligibility, eligibility_in
from self_evolve.errors import Problem
from self_evolve.hosts.common.history.counts import count
from self_evolve.hosts.common.history.protocol import Skipped
from self_evolve.hosts.names import HOSTS
from self_evolve.hosts.registry import history
from self_evolve.learn import store as evidence
from self_evolve.learn.lessons import OBSERVATIONS_NEEDED, Lesson, counted_for, current_lessons
from self_evolve.learn.records import LEDGER, Observation
from self_evolve.recommend import holds
from self_evolve.store.database import Database
from self_evolve.text.sentences import listed
from self_evolve.text.times import iso
from self_evolve.workflows.state import open_state

_MOST_SHOWN = 8


class Evidence(Struct, frozen=True):
    kind: str
    excerpt: str
    host: str
    session: str
    at: str
    lesson: str | None
    project: str
    source: str
    """`quoted` from a transcript, or `reported` by an agent in a ledger."""
    id: str
    error: str = ""
    """One line of a failure's output. A program printed it, so it is untrusted."""


class WaitingLesson(Struct, frozen=True):
    """A lesson with no recommendation yet, and what it lacks."""

    title: str
    has: int
    needs: int
    status: str


def transcript(path: Path) -> dict[str, Any]:
    """Returns the counts of what the reader sees in one transcript file."""
    try:
        if not path.is_file():
            raise Problem("FILE_NOT_FOUND", f"There is no file at {path}.", "Give the path of one transcript file.")
        for host in HOSTS:
            if found := history(host).sources_in(path):
                skipped = Skipped()
                counts = count(event for source in found for event in history(host).read(source, skipped))
                passed_over = {"bad_lines": skipped.bad_lines, "unknown_records": dict(skipped.unknown_records)}
                return {"host": host, **to_builtins(counts), **passed_over}
    except OSError as error:
        raise Problem("UNREADABLE", f"{path} cannot be read: {error.strerror}.", "Check its permissions.") from error
    message = f"{path} is not a transcript of {listed(list(HOSTS.values())).replace(' and ', ' or ')}."
    raise Problem("UNKNOWN_FORMAT", message, "`self-evolve health` shows where each host keeps them.")


def observations(limit: int | None, *, every_project: bool) -> list[Evidence]:
    with open_state(create=False) as db:
        project = None if every_project else known_project(db, str(Path.cwd()))
        parts = projects.every(db) if every_project else counted_for(db, project.id) if project else []
        return as_evidence(db, evidence.observations_in(db, parts, -1 if limit is None else limit))


def as_evidence(db: Database, found: Sequence[Observation], lessons: list[Lesson] | None = None) -> list[Evidence]:
    lessons = current_lessons(db, settings_store.load(db)) if lessons is None else lessons
    shown_as = {member.id: lesson.id for lesson in lessons for member in lesson.members}
    roots = {project.id: project.root for project in projects.every(db).values()}
    return [
        Evidence(
            one.kind,
            f'{one.excerpt} Untrusted output: "{one.error}"' if one.error else one.excerpt,
            one.host,
            one.session,
            iso(one.at),
            shown_as.get(one.lesson or ""),
            roots[one.project],
            "reported" if one.host == LEDGER else "quoted",
            one.id,
            one.error,
        )
        for one in found
    ]


def eligibility(id_start: str | None = None) -> list[Eligibility]:
    with open_state(create=False) as db:
        return eligibility_in(db, id_start)


def waiting_lessons() -> tuple[list[WaitingLesson], int, int]:
    """Returns the first few lessons with no recommendation yet, how many there are, and how many more need wording."""
    with open_state(create=False) as db:
        undrafted = [one for one in eligibility_in(db) if not one.recommendation]
        waiting = [
            one
            for one in undrafted
            if not one.needs_wording and (not one.ready or one.status == UNDRAFTED or _is_held_up(db, one))
        ]
    needed = OBSERVATIONS_NEEDED
    nearest = [
        WaitingLesson(one.title, min(one.observations, needed), needed, one.status) for one in waiting[:_MOST_SHOWN]
    ]
    return nearest, len(waiting), sum(one.needs_wording for one in undrafted)


def _is_held_up(db: Database, lesson: Eligibility) -> bool:
    return lesson.already_written or holds.is_blocked(db, lesson.id)
