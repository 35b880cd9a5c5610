"""Reports each lesson, with what it still lacks or what became of it."""

from collections.abc import Sequence
from statistics import median_high

from msgspec import Struct

from self_evolve.control import settings as settings_store
from self_evolve.hosts.names import HOSTS
from self_evolve.learn import store as evidence
from self_evolve.learn.lessons import Lesson, current_lessons, find_lesson
from self_evolve.learn.records import Observation
from self_evolve.recommend import holds, support
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.holds import Hold
from self_evolve.recommend.records import IN_PLACE
from self_evolve.store.database import Database
from self_evolve.text.sentences import counted, listed, one_line
from self_evolve.text.terms import likeness, vocabulary

UNDRAFTED = "It is ready to be drafted."
_MOST_QUOTES = 3
_MOST_COMPARED = 20
_ALIKE = 0.3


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
    """Whether it recurs though nothing that was said is a rule by itself."""
    already_written: bool = False
    quotes: tuple[str, ...] = ()
    """For one that needs wording, some of the ways in which the person put it."""
    loosely_related: bool = False
    """Its turns are no rule, and share a subject but few words, so nobody is asked to word it."""
    rejected: bool = False


def eligibility_in(db: Database, id_start: str | None = None) -> list[Eligibility]:
    """Returns the eligibility of every lesson, or of the one that a lesson's or a recommendation's id names."""
    lessons = current_lessons(db, settings_store.load(db))
    if id_start:
        live = recommendations.in_states(db, ["pending", *IN_PLACE])
        lessons = [find_lesson(lessons, next((one.lesson for one in live if one.id == id_start), id_start))]
    found = []
    for lesson in lessons:
        recommendation = support.live_recommendation(db, lesson)
        note = holds.find(db, lesson.id)
        noted = note.cause if note and not recommendation and (lesson.ready or lesson.seen_once) else ""
        said = evidence.supporting(db, [one.id for one in lesson.members]) if noted == "unworded" else []
        is_loose = noted == "unworded" and not lesson.seen_once and _are_loosely_related(said)
        hold = None if recommendation else support.active_hold(db, lesson)
        if recommendation:
            status = f"Recommendation {recommendation.id} is {recommendation.state}."
        elif hold:
            status = _why_held(hold)
        else:
            status = lesson.lacks or (note.reason if note and not note.until_support else UNDRAFTED)
        found.append(
            Eligibility(
                id=lesson.id,
                title=lesson.title,
                observations=lesson.observations,
                sessions=lesson.sessions,
                projects=lesson.project_count,
                ready=lesson.ready,
                kind=lesson.kind,
                reach="project" if lesson.project else "global",
                hosts=lesson.hosts,
                conflicts=lesson.conflicts,
                recommendation=recommendation.id if recommendation else None,
                status=status,
                reported=lesson.reported,
                needs_wording=noted == "unworded" and not is_loose,
                already_written=noted == "written",
                quotes=_quotes(said),
                loosely_related=is_loose,
                rejected=hold is not None and hold.cause == "rejected",
            )
        )
    return found


def _quotes(said: Sequence[Observation]) -> tuple[str, ...]:
    """Returns the different things that were said, the shortest first, since that has the least of one task in it."""
    different = dict.fromkeys(one_line(one.excerpt, 140) for one in said if one.excerpt)
    return tuple(sorted(different, key=len)[:_MOST_QUOTES])


def _are_loosely_related(said: Sequence[Observation]) -> bool:
    """Whether most of the turns are like none from another session, as in a long discussion of one feature."""
    turns = [(one.session, vocabulary(one.excerpt)) for one in said if one.excerpt and one.kind != "failure"]
    turns = turns[:_MOST_COMPARED]
    nearest = [
        max((likeness(words, other) for elsewhere, other in turns if elsewhere != session), default=1.0)
        for session, words in turns
    ]
    return bool(nearest) and median_high(nearest) < _ALIKE


def summary_of(lesson: Lesson | Eligibility) -> str:
    """Returns a sentence or two on how often and where the lesson was seen."""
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
    spread = lesson.project_count if isinstance(lesson, Lesson) else lesson.projects
    where = counted(lesson.sessions, "session") + (f" of {spread} projects" if spread > 1 else "")
    return f"{opening} {times}, in {where}, in {listed([HOSTS[host] for host in lesson.hosts])}. {reported}".strip()


def _why_held(hold: Hold) -> str:
    cause = {"rejected": f"You rejected it{': ' if hold.reason else ''}{hold.reason}", "undone": "You undid it"}
    if hold.cause == "written":
        return hold.reason
    said = cause.get(hold.cause, hold.reason).rstrip(".")
    return f"{said}. It comes back at {counted(hold.until_support, 'observation')}."
