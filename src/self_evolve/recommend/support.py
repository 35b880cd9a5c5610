"""Whether the evidence still stands behind a recommendation, and whether a decision holds a lesson back."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence

from self_evolve.control import off_periods
from self_evolve.learn import store as evidence
from self_evolve.learn.lessons import Lesson
from self_evolve.learn.records import ProjectLesson
from self_evolve.recommend import holds as stored_holds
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


def lost_support(recommendation: Recommendation, lesson: Lesson | None) -> str:
    file = recommendation.draft.file
    if recommendation.draft.is_measured or recommendation.rejection_key or (file and not file.generated):
        return ""
    if lesson is None:
        return "The evidence for it has been withdrawn or has expired."
    if lesson.ready or recommendation.requested or (recommendation.seen_once and lesson.seen_once):
        return ""
    return f"Its lesson is no longer ready. {lesson.lacks}"


def supersede(db: Database, recommendation: Recommendation, reason: str) -> Recommendation:
    activity.record(db, "superseded", f"Recommendation {recommendation.id} was withdrawn.")
    return recommendations.revise(db, recommendation, state="superseded", reason=reason)


def withdraw_unsupported(db: Database, lessons: Sequence[Lesson]) -> list[str]:
    """An excluded project's own recommendations wait, since including it again brings their support back."""
    excluded, withdrawn = off_periods.excluded_projects(db), []
    by_id: dict[str, list[Lesson]] = defaultdict(list)
    for known in lessons:
        for name in known.ids:
            by_id[name].append(known)
    for recommendation in recommendations.in_states(db, ["pending"]):
        lesson = lesson_of(recommendation, by_id[recommendation.lesson])
        if (reason := lost_support(recommendation, lesson)) and recommendation.project not in excluded:
            withdrawn.append(supersede(db, recommendation, reason).id)
        elif lesson and (lesson.observations, lesson.cost) != (recommendation.support, recommendation.cost):
            recommendations.set_support(db, recommendation, lesson.observations, lesson.cost)
    return withdrawn


def holding(db: Database, lesson: Lesson) -> Hold | None:
    """The person's "no" follows a lesson into its other reach. A model's "no" was about one reach."""
    names = [*sorted(lesson.ids), *map(_wordless, lesson.members)]
    holds = stored_holds.of_lessons(db, names)
    found = (holds[name] for name in names if name in holds)
    binding = (hold for hold in found if hold.lesson == lesson.id or hold.cause in ("rejected", "undone"))
    return next((hold for hold in binding if lesson.observations < hold.until_support), None)


def keep_rejections_without_words(db: Database) -> None:
    """Before lessons are erased: one that is learned again in the same terms is still rejected."""
    held = stored_holds.every(db)
    for lesson in evidence.project_lessons(db).values():
        for hold in filter(None, map(held.get, (lesson.id, lesson.global_lesson or ""))):
            if hold.cause in ("rejected", "undone"):
                stored_holds.put(db, Hold(_wordless(lesson), hold.cause, "", hold.until_support))


def _wordless(lesson: ProjectLesson) -> str:
    said = [(clause.stance, clause.terms) for clause in gist(lesson.title).clauses]
    return f"{lesson.project}:{hashlib.sha256(repr(said).encode()).hexdigest()}"


def live_recommendation(db: Database, lesson: Lesson) -> Recommendation | None:
    """A change in one project does not answer a lesson that has since become global. A repair comes first."""
    names = lesson.ids if lesson.project else {lesson.id}
    own = recommendations.of_lessons(db, names, ["pending", *IN_PLACE])
    return next((one for one in own if one.state == "pending"), own[0] if own else None)
