"""Withdraws recommendations whose evidence is gone, and finds a lesson's hold and its live recommendation."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence

from self_evolve.control import off_periods
from self_evolve.learn import store as evidence
from self_evolve.learn.lessons import Lesson
from self_evolve.learn.records import ProjectLesson
from self_evolve.recommend import holds
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.holds import Hold
from self_evolve.recommend.records import IN_PLACE, Recommendation
from self_evolve.store import activity
from self_evolve.store.database import Database
from self_evolve.text.gist import gist


def lesson_of(recommendation: Recommendation, lessons: Sequence[Lesson]) -> Lesson | None:
    if recommendation.project is None:
        return next((lesson for lesson in lessons if lesson.id == recommendation.lesson), None)
    return next((lesson for lesson in lessons if recommendation.lesson in lesson.ids), None)


def why_unsupported(recommendation: Recommendation, lesson: Lesson | None) -> str:
    """Returns why the evidence no longer supports the recommendation, or ""."""
    file = recommendation.draft.file
    if recommendation.draft.is_measured or recommendation.rejection_key or (file and not file.generated):
        return ""
    if lesson is None:
        return "The evidence for it has been withdrawn or has expired."
    if lesson.ready or recommendation.requested or (recommendation.seen_once and lesson.seen_once):
        return ""
    if recommendation.draft.guard and lesson.sessions and not lesson.conflicts:
        return ""  # The calls in its backtest are evidence too.
    return f"Its lesson is no longer ready. {lesson.lacks}"


def supersede(db: Database, recommendation: Recommendation, reason: str) -> Recommendation:
    """Withdraws a recommendation, and records why."""
    activity.record(db, "superseded", f"Recommendation {recommendation.id} was withdrawn.")
    return recommendations.revise(db, recommendation, state="superseded", reason=reason)


def withdraw_unsupported(db: Database, lessons: Sequence[Lesson]) -> list[str]:
    """Withdraws the pending recommendations that have lost their evidence, and returns their ids.

    An excluded project's own recommendations wait, since including it again brings their support back.
    """
    excluded, withdrawn = off_periods.excluded_projects(db), []
    by_id: dict[str, list[Lesson]] = defaultdict(list)
    for known in lessons:
        for name in known.ids:
            by_id[name].append(known)
    for recommendation in recommendations.in_states(db, ["pending"]):
        lesson = lesson_of(recommendation, by_id[recommendation.lesson])
        if (reason := why_unsupported(recommendation, lesson)) and recommendation.project not in excluded:
            withdrawn.append(supersede(db, recommendation, reason).id)
        elif (
            lesson
            and not recommendation.draft.reason.people
            and (lesson.observations, lesson.cost) != (recommendation.support, recommendation.cost)
        ):
            recommendations.set_support(db, recommendation, lesson.observations, lesson.cost)
    return withdrawn


def is_drafted_as_personal(db: Database, lesson: Lesson) -> bool:
    return any(one.draft.is_or_was_personal for one in recommendations.of_lessons(db, lesson.ids, ["pending"]))


def active_hold(db: Database, lesson: Lesson) -> Hold | None:
    """Returns the hold that keeps the lesson from being drafted, if any.

    The person's "no" holds for the lesson in either reach, and a model's only for the one that it was about.
    """
    names = [*sorted(lesson.ids), *map(_hashed_name, lesson.members)]
    held = holds.of_lessons(db, names)
    found = (held[name] for name in names if name in held)
    binding = (hold for hold in found if hold.lesson == lesson.id or hold.is_the_persons)
    return next((hold for hold in binding if lesson.observations < hold.until_support), None)


def keep_rejections_by_hash(db: Database) -> None:
    """Stores each rejection under a hash of its lesson's terms.

    Call it before lessons are erased, so that one that is learned again is still rejected.
    """
    held = holds.every(db)
    for lesson in evidence.project_lessons(db).values():
        for hold in filter(None, map(held.get, (lesson.id, lesson.global_lesson or ""))):
            if hold.is_the_persons:
                holds.put(db, Hold(_hashed_name(lesson), hold.cause, "", hold.until_support))


def _hashed_name(lesson: ProjectLesson) -> str:
    said = [(clause.stance, clause.terms) for clause in gist(lesson.title).clauses]
    return f"{lesson.project}:{hashlib.sha256(repr(said).encode()).hexdigest()}"


def live_recommendation(db: Database, lesson: Lesson) -> Recommendation | None:
    """Returns the lesson's pending recommendation, or else one that is in place.

    A change in one project does not count for a lesson that has since become global.
    """
    names = lesson.ids if lesson.project else {lesson.id}
    own = recommendations.of_lessons(db, names, ["pending", *IN_PLACE])
    # What was drafted for a folder that is gone is drafted again for the project that it is now taken to be part of.
    own = [one for one in own if one.state != "pending" or one.project in (None, lesson.project)]
    return next((one for one in own if one.state == "pending"), own[0] if own else None)
