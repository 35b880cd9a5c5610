"""Shows what the readers see and what is stored, changing nothing."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct, to_builtins

from self_evolve.control import settings as stored
from self_evolve.errors import Problem
from self_evolve.hosts.counts import count
from self_evolve.hosts.history import Skipped
from self_evolve.hosts.registry import HOSTS, history
from self_evolve.learn.lessons import Lesson, current_lessons, find_lesson
from self_evolve.learn.projects import known_project
from self_evolve.recommend import support
from self_evolve.store import evidence, holds, projects, recommendations
from self_evolve.store.database import Database
from self_evolve.store.evidence import Observation
from self_evolve.store.holds import Hold
from self_evolve.store.recommendations import IN_PLACE
from self_evolve.text.sentences import counted, listed, one_line
from self_evolve.text.times import iso
from self_evolve.workflows.state import open_state

UNDRAFTED = "It is ready to be drafted."
_MOST_QUOTES = 3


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
    """Of a failure, one line of its output. A program printed it, so it is untrusted."""


class Eligibility(Struct, frozen=True):
    id: str
    title: str
    observations: int
    sessions: int
    projects: int
    ready: bool
    kind: str
    reach: str
    hosts: tuple[str, ...]
    conflicts: tuple[str, ...]
    recommendation: str | None
    status: str
    """What it still lacks, or what became of it."""
    reported: int
    needs_wording: bool = False
    """It recurs, but nothing that was said is a rule by itself."""
    already_written: bool = False
    quotes: tuple[str, ...] = ()
    """For one that needs wording, some of the ways in which the person put it."""


def transcript(path: Path) -> dict[str, Any]:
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
        if not every_project and project is None:
            return []
        return as_evidence(
            db, evidence.observations(db, project.id if project else None, -1 if limit is None else limit)
        )


def as_evidence(db: Database, found: Sequence[Observation], lessons: list[Lesson] | None = None) -> list[Evidence]:
    lessons = current_lessons(db, stored.load(db)) if lessons is None else lessons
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
            "reported" if one.host == evidence.LEDGER else "quoted",
            one.id,
            one.error,
        )
        for one in found
    ]


def eligibility(id_start: str | None = None) -> list[Eligibility]:
    with open_state(create=False) as db:
        return eligibility_in(db, id_start)


def eligibility_in(db: Database, id_start: str | None = None) -> list[Eligibility]:
    lessons = current_lessons(db, stored.load(db))
    if id_start:
        live = recommendations.in_states(db, ["pending", *IN_PLACE])
        lessons = [find_lesson(lessons, next((one.lesson for one in live if one.id == id_start), id_start))]
    found = []
    for lesson in lessons:
        recommendation = support.live_recommendation(db, lesson)
        note = holds.find(db, lesson.id)
        noted = note.cause if note and not recommendation and (lesson.ready or lesson.seen_once) else ""
        if recommendation:
            status = f"Recommendation {recommendation.id} is {recommendation.state}."
        elif hold := support.holding(db, lesson):
            status = _why_held(hold)
        else:
            status = lesson.lacks or (note.reason if note and not note.until_support else UNDRAFTED)
        found.append(
            Eligibility(
                id=lesson.id,
                title=lesson.title,
                observations=lesson.observations,
                sessions=lesson.sessions,
                projects=len(lesson.projects),
                ready=lesson.ready,
                kind=lesson.kind,
                reach="project" if lesson.project else "global",
                hosts=lesson.hosts,
                conflicts=lesson.conflicts,
                recommendation=recommendation.id if recommendation else None,
                status=status,
                reported=lesson.reported,
                needs_wording=noted == "unworded",
                already_written=noted == "written",
                quotes=_quotes(db, lesson) if noted == "unworded" else (),
            )
        )
    return found


def _quotes(db: Database, lesson: Lesson) -> tuple[str, ...]:
    said = (one_line(found.excerpt, 140) for found in evidence.supporting(db, [one.id for one in lesson.members]))
    return tuple(dict.fromkeys(filter(None, said)))[:_MOST_QUOTES]


def summary_of(lesson: Lesson | Eligibility) -> str:
    reported = f"An agent reported this in {counted(lesson.reported, 'ledger line')}." if lesson.reported else ""
    if not lesson.sessions:
        return reported
    opening = {
        "correction": "You have told your agents this",
        "failure": "Your agents have run into this",
        "routine": "You have asked for this",
        "missed-skill": "The skill did not load",
    }[lesson.kind]
    times = {1: "once", 2: "twice"}.get(lesson.observations, f"{lesson.observations:,} times")
    spread = len(lesson.projects) if isinstance(lesson, Lesson) else lesson.projects
    where = counted(lesson.sessions, "session") + (f" of {spread} projects" if spread > 1 else "")
    return f"{opening} {times}, in {where}, in {listed([HOSTS[host] for host in lesson.hosts])}. {reported}".strip()


def _why_held(hold: Hold) -> str:
    cause = {"rejected": f"You rejected it{': ' if hold.reason else ''}{hold.reason}", "undone": "You undid it"}
    if hold.cause == "written":
        return hold.reason
    said = cause.get(hold.cause, hold.reason).rstrip(".")
    return f"{said}. It comes back at {counted(hold.until_support, 'observation')}."
