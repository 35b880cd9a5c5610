"""Drafts every lesson that is due, and notes why any could not be drafted."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

from self_evolve.control import limits
from self_evolve.control.run import OutOfCalls, Run, ends_the_run
from self_evolve.draft.brief import Brief
from self_evolve.draft.drafting import NEEDS_WORDING, Drafting
from self_evolve.draft.due import lessons_due, lessons_not_helped
from self_evolve.draft.guard import draft_guards
from self_evolve.draft.offline import can_draft_offline
from self_evolve.draft.reach import make_global_if_due
from self_evolve.draft.with_model import CALLS_PER_DRAFT, first_group
from self_evolve.errors import Problem
from self_evolve.learn.lessons import Lesson, current_lessons
from self_evolve.outcome.tracked import TrackedChange
from self_evolve.recommend import holds, support
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.checks import ALREADY_WRITTEN
from self_evolve.recommend.holds import Hold, HoldCause
from self_evolve.recommend.records import Draft
from self_evolve.recommend.refresh import refresh_pending

_HOLD_FOR: dict[str, HoldCause] = {NEEDS_WORDING: "unworded", ALREADY_WRITTEN: "written"}


def draft_due(run: Run, tracked: Sequence[TrackedChange]) -> None:
    """Drafts the lessons that are due.

    It first withdraws and refreshes what is pending, so nothing is drafted twice.
    """
    drafting = Drafting(run, tracked)
    with run.storing():
        lessons = current_lessons(run.db, run.settings)
        support.withdraw_unsupported(run.db, lessons)
        _withdraw_outdated_drafts(drafting, lessons)
    if not run.automatic:
        refresh_pending(run.db)
    for lesson in lessons_due(run, tracked):
        if lesson.project and lesson.project not in run.skipped:
            with run.skipping_if_unreadable(lesson.project):
                make_global_if_due(drafting, lesson)
    _draft_each(drafting, lessons_due(run, tracked))
    if _drafts_left(run) > 0:
        draft_guards(drafting, lessons_not_helped(run, tracked), only_repairs=False)


def draft_repairs(run: Run, tracked: Sequence[TrackedChange]) -> None:
    """Drafts only the lessons whose friction came back after Apply."""
    failing = lessons_not_helped(run, tracked)
    drafting = Drafting(run, tracked)
    _draft_each(drafting, [lesson for lesson in lessons_due(run, tracked) if lesson.ids & failing])
    draft_guards(drafting, failing, only_repairs=True)


def _withdraw_outdated_drafts(drafting: Drafting, lessons: list[Lesson]) -> None:
    """Withdraws the offline drafts that nobody has touched and that would not be made now."""
    for pending in recommendations.in_states(drafting.db, ["pending"]):
        draft = pending.draft
        is_untouched = draft.author == "offline" and not (
            pending.requested or pending.hand_edit or draft.file or draft.guard
        )
        lesson = support.lesson_of(pending, lessons) if is_untouched else None
        if lesson and draft.reason.kind in ("change", "repair") and not drafting.is_applied(lesson):
            drafted = replace(lesson, title=draft.title) if draft.reason.kind == "change" else lesson
            if lesson.kind == "failure" and drafted.title != lesson.title:
                support.supersede(drafting.db, pending, "Later sessions have shown a better fix.")
            elif not can_draft_offline(drafted, drafting.evidence(lesson)):
                support.supersede(drafting.db, pending, "Its words are no rule by themselves.")


def _draft_each(drafting: Drafting, due: list[Lesson]) -> None:
    run, briefs = drafting.run, list[Brief]()
    for done, lesson in enumerate(due):
        if _drafts_left(run) <= len(briefs):
            break
        run.progress("Drafting", done, len(due))
        with _hold_on_problem(run, lesson):
            started = drafting.start(lesson, None, requested=False)
            briefs += [started] if isinstance(started, Brief) else []
    total = len(briefs)
    while briefs and run.calls_left() >= CALLS_PER_DRAFT:
        run.progress("Drafting with the model", total - len(briefs), total)
        try:
            run.within_room(lambda: _draft_first_group(drafting, briefs))
        except OutOfCalls:
            return


def _drafts_left(run: Run) -> float:
    left = run.settings.drafts_per_day - limits.drafts_used(run.db) if run.automatic else math.inf
    return 0 if run.is_overdue else left


def _draft_first_group(drafting: Drafting, briefs: list[Brief]) -> None:
    """Has the model draft the first related lessons, and takes each off the list once it is settled."""
    for brief, result in drafting.ask_model(first_group(briefs, drafting.run.prompt_room())):
        briefs.remove(brief)
        lesson = brief.lesson
        with _hold_on_problem(drafting.run, lesson):
            if isinstance(result, Draft):
                drafting.propose(lesson, result, requested=False)
            else:
                cause: HoldCause = "written" if result.is_written else "declined"
                _put_hold(drafting.run, lesson, Hold(lesson.id, cause, result.reason, 2 * lesson.observations))


@contextmanager
def _hold_on_problem(run: Run, lesson: Lesson) -> Iterator[None]:
    """Turns a problem with one lesson into a hold, unless it ends the run."""
    try:
        yield
    except (Problem, OSError) as error:
        problem = Problem.of(error)
        if ends_the_run(problem):
            raise
        _put_hold(run, lesson, Hold(lesson.id, _HOLD_FOR.get(problem.code, "blocked"), problem.message, 0))


def _put_hold(run: Run, lesson: Lesson, hold: Hold) -> None:
    """Stores the hold, unless the person's own is stronger. A model's "no" also withdraws the pending draft."""
    with run.storing():
        standing = holds.find(run.db, hold.lesson)
        to_outlast = max(hold.until_support, lesson.observations)
        if not (standing and standing.is_the_persons and standing.until_support > to_outlast):
            holds.put(run.db, hold)
        if hold.cause in ("declined", "written") and hold.until_support:
            for pending in recommendations.of_lessons(run.db, [hold.lesson], ["pending"]):
                support.supersede(run.db, pending, hold.reason)
