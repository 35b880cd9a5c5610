"""The only code that creates a recommendation."""

import hashlib
import time
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from msgspec.structs import asdict, replace

from self_evolve.control.run import Run
from self_evolve.learn.lessons import Lesson
from self_evolve.library.library import Library
from self_evolve.recommend import holds, support
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.change import Change
from self_evolve.recommend.checks import require_sound
from self_evolve.recommend.edits import (
    ExactBytes,
    InstructionFile,
    MeasuredBytes,
    SkillNamed,
)
from self_evolve.recommend.proofs import Proof
from self_evolve.recommend.records import Draft, Reason, Recommendation, TimeSpan
from self_evolve.recommend.requester import requester
from self_evolve.store import activity
from self_evolve.store.database import Database
from self_evolve.store.rows import new_id


def propose(
    run: Run,
    draft: Draft,
    change: Change,
    library: Library,
    *,
    project: str | None,
    lesson: Lesson | None = None,
    lesson_id: str = "",
    proof: Proof | None = None,
    requested: bool = False,
    overwritten: tuple[TimeSpan, ...] = (),
) -> Recommendation | None:
    """Queues a change in place of the pending one that it repeats. Returns None if the person has decided on it.

    `lesson` is its evidence. `lesson_id` files it under another id, or under a lesson that it does not rest on.
    A change that fails a check raises, unless it is a ledger's file or a search's result: those are listed as blocked.
    """
    if requested and draft.author == "person":
        draft = replace(draft, author=requester())
    if not (draft.file or draft.is_measured):
        require_sound(draft, change, library, lesson.id if lesson else "")
    fields: dict[str, Any] = {
        "support": lesson.observations if lesson else 0,
        "cost": lesson.cost if lesson else 0,
        "seen_once": bool(lesson and lesson.seen_once),
        "rejection_key": "" if lesson and draft.guard else rejection_key(draft, change, project),
        "requested": requested or draft.is_measured or _is_mechanical(draft),
        "overwritten": overwritten,
        **({"verdict": proof.verdict, "proofs": (proof,)} if proof else {}),
    }
    lesson_id = lesson_id or (lesson.id if lesson else "")
    new = Recommendation(
        new_id(), lesson_id, project, "pending", draft, created=time.time(), **asdict(change), **fields
    )
    with nullcontext() if run.db.in_transaction else run.storing():
        if _is_decided(run.db, new, lesson):
            return None
        kept = None
        for earlier in _pending_duplicates(run.db, new, lesson):
            if (
                new.rejection_key
                and earlier.rejection_key == new.rejection_key
                and change.is_based_like(earlier.change)
            ):
                return earlier
            if lesson and earlier.lesson == lesson.id and kept is None:
                kept = earlier
            else:
                support.supersede(run.db, earlier, _why_replaced(new, lesson))
        if kept:  # A redraft keeps its id, its snooze, and the fact that the person asked for it.
            fields |= {"requested": new.requested or kept.requested, "hand_edit": None}
            if (told := kept.draft.reason).people and not draft.reason.people:  # The team's counts stay too.
                draft = draft.because(why=told.why, people=told.people, checkout=told.checkout, is_asked_for=True)
                fields["support"] = kept.support
            stored = recommendations.revise(run.db, kept, draft=draft, **asdict(change), **fields)
        else:
            stored = recommendations.revise(run.db, new)
        if lesson and not draft.file:
            holds.lift(run.db, lesson.id)
        _record_activity(run, stored)
    return stored


def exact_draft(title: str, reason: Reason, change: Change, ends: tuple[str, ...] = ()) -> Draft:
    """Returns the draft for a mechanical change, which is known only by its bytes."""
    target = Path(change.target or "")
    place = SkillNamed(target.parent.name) if target.name.upper() == "SKILL.MD" else InstructionFile()
    return Draft(title, "offline", (ExactBytes(place),), reason, ends=ends)


def _is_mechanical(draft: Draft) -> bool:
    return draft.reason.kind not in ("change", "repair")


def _mends_lines(draft: Draft) -> bool:
    return draft.reason.kind == "fix" and bool(draft.replaced or draft.lines)


def rejection_key(draft: Draft, change: Change, project: str | None) -> str:
    """Returns the key under which a mechanical change's rejection is remembered, or "" for any other change.

    It has no lesson, so the key is a hash of what it does.
    """
    if draft.guard:
        return f"{project}:{'remove' if draft.reason.kind == 'retire' else 'add'}:{draft.guard.key}"
    # A repair of some lines is the same repair whatever else in the file changes.
    what = (change.target, draft.replaced, draft.lines) if _mends_lines(draft) else None
    subject = repr((draft.reason.kind, draft.ends or what or (change.target, change.content, change.links)))
    return f"{project or 'global'}:{hashlib.sha256(subject.encode()).hexdigest()}" if _is_mechanical(draft) else ""


def _is_decided(db: Database, new: Recommendation, lesson: Lesson | None) -> bool:
    """Whether the person has rejected it, or its lesson is held or already has a change in place."""
    if new.rejection_key:
        return holds.find(db, new.rejection_key) is not None
    if lesson is None or new.draft.file:
        return False
    live = support.live_recommendation(db, lesson)
    is_in_place = live is not None and live.state != "pending" and live.id not in new.draft.ends
    return (is_in_place and new.draft.reason.kind != "repair") or bool(
        not new.requested and support.active_hold(db, lesson)
    )


def _pending_duplicates(db: Database, new: Recommendation, lesson: Lesson | None) -> list[Recommendation]:
    """Returns the pending ones for the same lesson, kind and target, or target and scope."""
    if new.draft.file:  # The ledger proposes each file once.
        return []
    if lesson:
        return recommendations.of_lessons(db, lesson.ids, ["pending"])
    same_target = recommendations.pending_for(db, new.target)
    if guard := new.draft.guard:
        same_target = [one for one in same_target if one.draft.guard and one.draft.guard.stops_the_same_as(guard)]
    if measured := new.draft.edit_of(MeasuredBytes):
        return [one for one in same_target if one.draft.edit_of(MeasuredBytes) == measured]
    if new.draft.reason.kind == "undo":  # Each change in a file may have its own.
        same_target = [one for one in same_target if one.draft.ends == new.draft.ends]
    if new.draft.reason.kind == "fix" and new.draft.form == "instruction":  # So may each fault.
        same_target = [one for one in same_target if one.draft.title == new.draft.title]
    return [one for one in same_target if one.draft.reason.kind == new.draft.reason.kind]


def _why_replaced(new: Recommendation, lesson: Lesson | None) -> str:
    if lesson:
        return "A recommendation of another reach has replaced it."
    if new.draft.is_measured:
        return "A later search has replaced it."
    return "A newer recommendation for the same file has replaced it."


def _record_activity(run: Run, stored: Recommendation) -> None:
    """Records the new recommendation in the activity trail.

    Only "drafted" counts against the daily budget, and a search records its own steps.
    """
    if _is_mechanical(stored.draft):
        activity.record(run.db, "offered", f"Recommendation {stored.id} was queued.", automatic=run.automatic)
    elif not stored.draft.is_measured:
        activity.record(run.db, "drafted", f"Recommendation {stored.id} was drafted.", automatic=run.automatic)
