"""Chooses the lessons to draft."""

from collections.abc import Sequence

from self_evolve.control.run import Run
from self_evolve.learn.lessons import SESSIONS_NEEDED, Lesson, current_lessons
from self_evolve.ledger import draft_files
from self_evolve.outcome.overwritten import can_reapply
from self_evolve.outcome.summary import Alarm, outcome_of
from self_evolve.outcome.tracked import TrackedChange
from self_evolve.recommend import holds, support
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.records import Recommendation

_MOST_SEEN_ONCE = 3


def lessons_due(run: Run, tracked: Sequence[TrackedChange]) -> list[Lesson]:
    """Returns the lessons to draft now: new ones, repairs, and offline drafts that a model could now improve."""
    db, found = run.db, []
    finished, again = (
        draft_files.lessons_already_drafted(db),
        lessons_not_helped(run, tracked) | _lessons_to_redraft(run, tracked),
    )
    guarded = {one.lesson for state in ("pending", "applied") for one in recommendations.with_guards(db, state)}
    for lesson in current_lessons(db, run.settings, run.settings.evidence_from if run.automatic else 0):
        is_guarded = lesson.project and lesson.ids & guarded
        if (lesson.ready or lesson.seen_once) and not (is_guarded or support.active_hold(db, lesson)):
            existing = support.live_recommendation(db, lesson)
            if existing and existing.state == "applied" and existing.lesson in again:
                found.append(lesson)
                continue
            # A ledger's topic is drafted from its lines, and a lesson with a draft file only once.
            by_ledger = lesson.topic and lesson.sessions < SESSIONS_NEEDED
            if lesson.project and (by_ledger or (existing is None and lesson.ids & finished)):
                continue
            if existing is None or (run.model and not run.automatic and _model_could_improve(existing)):
                found.append(lesson)
    return [lesson for lesson in found if lesson.ready] + [one for one in found if not one.ready][:_MOST_SEEN_ONCE]


def lessons_not_helped(run: Run, tracked: Sequence[TrackedChange]) -> set[str]:
    """Returns the lessons whose change is still in its file, and has not stopped the friction."""
    in_place = (one for one in tracked if one.latest.lesson and not one.lost)
    outcomes = (outcome_of(run.db, run.settings, one, Alarm()) for one in in_place)
    return {outcome.lesson for outcome in outcomes if outcome.lesson and outcome.verdict == "not-helping"}


def _lessons_to_redraft(run: Run, tracked: Sequence[TrackedChange]) -> set[str]:
    """Returns the lessons whose change is gone, and no longer fits its file or was not wanted back as it was."""
    gone = {one.subject: one for one in tracked if one.is_gone}
    rejected = {name for name, hold in holds.of_lessons(run.db, [*gone]).items() if hold.cause == "rejected"}
    return rejected | {name for name, one in gone.items() if not can_reapply(one.in_place[0])}


def _model_could_improve(recommendation: Recommendation) -> bool:
    untouched = not recommendation.requested and not recommendation.snoozed_until and not recommendation.draft.is_exact
    return (
        recommendation.state == "pending"
        and recommendation.draft.author == "offline"
        and untouched
        and recommendation.draft.reason.cause != "wrong"
    )
