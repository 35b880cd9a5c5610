"""A person's decisions on a recommendation: approve, undo, reject, snooze and edit."""

import sqlite3
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import asdict, replace

from self_evolve.apply import writer
from self_evolve.control import moves, projects
from self_evolve.control import settings as settings_store
from self_evolve.control.run import Run
from self_evolve.errors import Problem
from self_evolve.learn.lessons import Lesson, current_lessons, find_lesson
from self_evolve.ledger import draft_files
from self_evolve.library.library import Library
from self_evolve.outcome.count import count_sessions
from self_evolve.outcome.follow_up import propose_reapplying
from self_evolve.outcome.tracked import tracked_changes
from self_evolve.recommend import holds, support
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.checks import check, require_passed
from self_evolve.recommend.effects import reversal_of
from self_evolve.recommend.guard_edits import with_edited_guard
from self_evolve.recommend.holds import Hold
from self_evolve.recommend.items import Item, item_of, rejected_lesson
from self_evolve.recommend.propose import rejection_key
from self_evolve.recommend.records import Recommendation, State
from self_evolve.recommend.refresh import refresh
from self_evolve.recommend.requester import requester
from self_evolve.store import activity
from self_evolve.store.database import Database, transaction
from self_evolve.store.folder import lock
from self_evolve.text.excerpts import cleaned
from self_evolve.text.sentences import one_line
from self_evolve.workflows.after_decision import finish_decision
from self_evolve.workflows.failed_decision import reporting_changed_files
from self_evolve.workflows.left_changes import follow_left_changes
from self_evolve.workflows.review import Approval, Review, approval_of, obstacles, review
from self_evolve.workflows.state import open_state, require_person


class Undone(Item, frozen=True):
    diff: str
    exact: bool
    """Whether every file has the bytes that it had before Apply. Otherwise later edits were kept."""


def approve(id_start: str, approval: Approval) -> Item:
    require_person("apply a change")
    with reporting_changed_files() as watch, open_state() as db, lock("writer"):
        finish_decision(db)
        recommendation = _find_in_state(db, id_start, "pending")
        library = Library(db, settings_store.load(db), recommendation.project)
        library.own_skill(recommendation.draft.skill)  # Asks the hosts now, so that the transaction stays short.
        try:
            with transaction(db):
                recommendation = _find_in_state(db, recommendation.id, "pending")
                for problem in obstacles(db, recommendation, library, current_lessons(db, settings_store.load(db))):
                    raise problem
                _require_as_shown(recommendation, approval)
                # What it ends is held back by today's support, or its lesson would be drafted again at once.
                for earlier in recommendations.with_ids(db, recommendation.draft.ends):
                    recommendations.set_support(db, earlier, _current_support(db, earlier), earlier.cost)
                intent = writer.intend_apply(db, recommendation)
        except Problem as problem:
            if problem.code == "TARGET_CHANGED":
                with suppress(Problem):
                    refresh(db, draft_files.sync_with_file(db, recommendation, library), library)
            raise
        watch(intent)
        applied = writer.carry_out_apply(db, intent)
        finish_decision(db)
        # The baseline is counted now, before a host deletes its transcripts. It cannot make Apply seem to fail.
        with suppress(Problem, sqlite3.OperationalError):
            run, tracked = Run(db), tracked_changes(db)
            count_sessions(run, tracked)
            propose_reapplying(run, tracked)
        return item_of(applied)


def undo(id_start: str) -> Undone:
    require_person("undo a change")
    with reporting_changed_files() as watch, open_state() as db, lock("writer"):
        finish_decision(db)
        with suppress(OSError):  # The working directory may have been deleted.
            follow_left_changes(db, undoing=True)
        recommendation = _find_in_state(db, id_start, "applied")
        _require_its_folder(db, recommendation)
        backwards = writer.plan_undo(db, recommendation)
        watch(recommendation)
        undone = writer.undo(db, replace(recommendation, support=_current_support(db, recommendation)), backwards)
        finish_decision(db)
        reversal = reversal_of(recommendation, backwards)
        return Undone(**asdict(item_of(undone)), diff=reversal.diff, exact=reversal.exact)


def reject(id_start: str, reason: str = "") -> Item:
    return reject_each([id_start], reason)[0]


def reject_each(id_starts: Sequence[str], reason: str = "") -> list[Item]:
    """Rejects all of them or, if one cannot be, none. An id may also be a lesson's."""
    reason = one_line(cleaned(reason), 300)
    with open_state() as db, transaction(db):
        named = {one.id: one for one in (_find_to_reject(db, id_start) for id_start in id_starts)}
        return [
            _reject_lesson(db, one, reason) if isinstance(one, Lesson) else _reject(db, one, reason)
            for one in named.values()
        ]


def _find_to_reject(db: Database, id_start: str) -> Recommendation | Lesson:
    """Returns the recommendation of that id or of that lesson, or else the lesson, if it has none."""
    states: tuple[State, ...] = ("pending", "superseded", "rejected")
    try:
        return _find_in_state(db, id_start, *states)
    except Problem as problem:
        if problem.code != "NOT_FOUND":
            raise
        try:
            lesson = find_lesson(current_lessons(db, settings_store.load(db)), id_start)
        except Problem as other:
            raise (problem if other.code == "NOT_FOUND" else other) from None
    live = support.live_recommendation(db, lesson)
    return _find_in_state(db, live.id, *states) if live else lesson


def _reject_lesson(db: Database, lesson: Lesson, reason: str) -> Item:
    holds.put(db, Hold(lesson.id, "rejected", reason, 2 * lesson.observations))
    _record(db, "dismissed", f"Lesson {lesson.id} was rejected")
    return rejected_lesson(lesson, reason)


def _reject(db: Database, recommendation: Recommendation, reason: str) -> Item:
    if recommendation.state == "rejected":
        return item_of(recommendation)
    for name in filter(None, {recommendation.turned_down_as, recommendation.lesson}):
        holds.put(db, Hold(name, "rejected", reason, 2 * _current_support(db, recommendation)))
    _record(db, "rejected", f"Recommendation {recommendation.id} was rejected")
    return item_of(recommendations.revise(db, recommendation, state="rejected", reason=reason))


def snooze(id_start: str, seconds: float) -> Item:
    return snooze_each([id_start], seconds)[0]


def snooze_each(id_starts: Sequence[str], seconds: float) -> list[Item]:
    """Snoozes all of them or, if one cannot be, none."""
    snoozed = []
    with open_state() as db, transaction(db):
        for recommendation in _find_each(db, id_starts, "pending"):
            _record(db, "snoozed", f"Recommendation {recommendation.id} was snoozed")
            snoozed.append(item_of(recommendations.revise(db, recommendation, snoozed_until=time.time() + seconds)))
    return snoozed


def _record(db: Database, action: str, what: str) -> None:
    """Logs a decision that an agent may take too, so that the person can tell it from their own."""
    where = " from an agent's shell" if requester() == "agent-shell" else ""
    activity.record(db, action, f"{what}{where}.")


def replace_content(id_start: str, shown: Approval, content: bytes) -> None:
    """Stores the person's own edit of a draft. It is held to the same checks, and still has to be approved."""
    with open_state() as db:
        with transaction(db):
            edited = _store_edit(db, id_start, shown, content)
        if edited.draft.guard:
            from self_evolve.workflows.guards import backtest_again

            backtest_again(db, edited)


def _store_edit(db: Database, id_start: str, shown: Approval, content: bytes) -> Recommendation:
    recommendation = _find_in_state(db, id_start, "pending")
    if shown != approval_of(recommendation):
        message = "The recommendation changed while you were editing. Saving again replaces its newer draft."
        raise Problem("STALE_APPROVAL", message, f"self-evolve review {recommendation.id}")
    if recommendation.removes or recommendation.draft.reason.kind in ("undo", "retire"):
        message = "This recommendation only takes something out, so there is nothing to edit."
        raise Problem("CANNOT_EDIT", message, "Apply or reject it as it is.")
    draft = replace(recommendation.draft, author="person", critic="")
    if draft.guard:
        draft = with_edited_guard(draft, recommendation.original, content)
        key = recommendation.rejection_key and rejection_key(draft, recommendation.change, recommendation.project)
        recommendation = replace(recommendation, rejection_key=key)
    library = Library(db, settings_store.load(db), recommendation.project)
    roots = projects.roots(db)
    findings = check(draft, replace(recommendation.change, content=content), library, roots)
    require_passed(findings, "Edit it again.")
    return recommendations.revise(db, recommendation, draft=draft, content=content, hand_edit="held")


def still_open(id_start: str) -> Review:
    """Returns the review as it stands now. Raises if the recommendation has been decided."""
    with open_state(create=False) as db:
        shown = review(_find_in_state(db, id_start, "pending").id)
    assert shown is not None
    return shown


def _find_each(db: Database, id_starts: Sequence[str], *states: State) -> list[Recommendation]:
    """Returns each recommendation once, however often it is named."""
    found = (_find_in_state(db, id_start, *states) for id_start in id_starts)
    return list({one.id: one for one in found}.values())


def _find_in_state(db: Database, id_start: str, *states: State) -> Recommendation:
    recommendation = recommendations.find(db, id_start)
    if recommendation.state not in states:
        message = f"Recommendation {recommendation.id} is {recommendation.state}, not {states[0]}."
        undo_it = recommendation.state == "applied"
        raise Problem(
            "WRONG_STATE",
            message,
            f"self-evolve undo {recommendation.id}" if undo_it else "self-evolve inbox",
            consequence="Nothing was changed.",
        )
    return recommendation


def _require_its_folder(db: Database, applied: Recommendation) -> None:
    if applied.project and moves.has_left(db, projects.get(db, applied.project), Path(applied.target or "")):
        by_hand = f"take it out by hand; `self-evolve review {applied.id}` shows it."
        raise Problem(
            "PROJECT_MISSING",
            f"The project folder that held {applied.target} is gone. If it was moved, the change is still in it.",
            f"Its new place cannot be recognised, so {by_hand}"
            if applied.project in projects.unidentified(db)
            else f"In the folder's new place, run: self-evolve undo {applied.id}",
            consequence="Nothing was changed.",
        )


def _require_as_shown(recommendation: Recommendation, approval: Approval) -> None:
    if approval != approval_of(recommendation):
        raise Problem(
            "STALE_APPROVAL",
            "This approval is not for the recommendation as it stands now.",
            f"self-evolve review {recommendation.id}",
            consequence="Nothing was written.",
        )


def _current_support(db: Database, recommendation: Recommendation) -> int:
    lesson = support.lesson_of(recommendation, current_lessons(db, settings_store.load(db)))
    return max(recommendation.support, lesson.observations if lesson else 0)
