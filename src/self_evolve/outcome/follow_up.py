"""Acts on outcomes, only ever by queueing: a repair, an Undo, a lost change again, the end of an idle skill."""

import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

from self_evolve.control.limits import DAY
from self_evolve.control.run import Run, ends_the_run
from self_evolve.errors import Problem
from self_evolve.library.library import Library
from self_evolve.outcome.overwritten import made_again
from self_evolve.outcome.store import CountedSession
from self_evolve.outcome.summary import Alarm, Outcome, outcome_of
from self_evolve.outcome.tracked import TrackedChange, counted_sessions
from self_evolve.recommend import holds, removal
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.change import Change
from self_evolve.recommend.edits import (
    ExactBytes,
)
from self_evolve.recommend.propose import propose
from self_evolve.recommend.records import Draft, Reason, Recommendation, TimeSpan, exact_draft
from self_evolve.recommend.retirement import propose_retirement
from self_evolve.recommend.support import supersede

IDLE_DAYS = 30
IDLE_SESSIONS = 20

_OVERWRITTEN = "The change is no longer in its file. An update or a checkout may have overwritten it."


def follow_up(run: Run, changes: Sequence[TrackedChange]) -> None:
    """Proposes what the outcomes call for, and withdraws what they no longer do. Goes after the drafting of repairs."""
    included = {None, *(project.id for project in run.included_projects())}
    every = [tracked for tracked in changes if tracked.latest.project in included]
    lost, wanted, calm = offer_lost_changes(run, every), set[str](), set[str]()
    for tracked in (tracked for tracked in every if tracked.latest.id not in lost):
        outcome, note = outcome_of(run.db, run.settings, tracked, Alarm()), holds.find(run.db, tracked.subject)
        is_beyond_repair = not tracked.latest.lesson or (note is not None and note.cause in ("blocked", "declined"))
        if outcome.verdict == "worse" or (outcome.verdict == "not-helping" and is_beyond_repair):
            offer_undo(run, tracked.latest, outcome, note.reason if note else "")
        if outcome.verdict in ("worse", "not-helping"):
            wanted.add(tracked.latest.id)
        else:
            calm.add(tracked.subject)
    idle = _offer_idle_skills(run, every)
    with run.storing():
        for pending in recommendations.in_states(run.db, ["pending"]):
            draft = pending.draft
            is_stale = (
                (draft.reason.kind in ("undo", "reapply") and not {*draft.ends} & (wanted | lost))
                or (draft.reason.kind == "repair" and pending.lesson in calm and not pending.requested)
                or (draft.reason.cause == "unused" and pending.target not in idle)
                or (draft.reason.cause == "unneeded" and {*draft.ends} & wanted)
            )
            if is_stale and pending.project in included:
                supersede(run.db, pending, "The reason for it has passed.")


def offer_lost_changes(run: Run, every: Collection[TrackedChange]) -> set[str]:
    """Returns their ids. Of several in one file, each is offered once the one before it has been decided."""
    lost, offered = {name: since for tracked in every for name, since in tracked.lost.items()}, set[str | None]()
    pending = recommendations.in_states(run.db, ["pending"]) if lost else []
    redrafted = {name for one in pending if one.draft.reason.kind == "change" for name in one.draft.ends}
    for change in sorted(recommendations.with_ids(run.db, lost.keys() - redrafted), key=lambda one: one.applied):
        old, reason = change.draft, Reason("reapply", cause="overwritten", diagnosis=_OVERWRITTEN)
        draft = replace(old, edits=(ExactBytes(old.place, old.lines, old.replaced),), reason=reason, ends=(change.id,))
        spans = (*change.overwritten, (lost[change.id], None))
        with _unless_refused():
            if change.target not in offered and _queue(run, change, draft, made_again(change), change.lesson, spans):
                offered.add(change.target)
    return set(lost)


@contextmanager
def _unless_refused() -> Iterator[None]:
    """An offer that cannot be made is left out. What ends a run still does."""
    try:
        yield
    except Problem as problem:
        if ends_the_run(problem):
            raise


def offer_undo(run: Run, change: Recommendation, outcome: Outcome, diagnosis: str = "") -> None:
    with _unless_refused():
        reversal = removal.reversal(change)
        reason = Reason("undo", outcome.summary, diagnosis=diagnosis)
        if reversal.original != reversal.content:
            _queue(run, change, exact_draft(f"Undo: {change.draft.title}", reason, reversal, (change.id,)), reversal)


def _offer_idle_skills(run: Run, every: Collection[TrackedChange]) -> set[str | None]:
    """Returns their paths."""
    found = set()
    for made in (one for tracked in every for one in tracked.in_place if removal.made_a_skill(one)):
        sharing = [tracked for tracked in every if any(one.target == made.target for one in tracked.in_place)]
        sessions = [one for tracked in sharing for one in counted_sessions(run.db, run.settings, tracked)]
        if idle := idleness(sessions, max(tracked.latest.applied for tracked in sharing)):
            why = f"It has not loaded for {idle[0]} days and {idle[1]} sessions, and its friction has not come back."
            with _unless_refused():
                propose_retirement(run, made, "unused", why)
            found.add(made.target)
    return found


def _queue(
    run: Run,
    about: Recommendation,
    draft: Draft,
    change: Change,
    lesson: str = "",
    overwritten: tuple[TimeSpan, ...] = (),
) -> Recommendation | None:
    library = Library(run.db, run.settings, about.project)
    if library.root and not library.root.is_dir():
        return None
    return propose(run, draft, change, library, project=about.project, lesson_id=lesson, overwritten=overwritten)


def idleness(sessions: Sequence[CountedSession], applied: float) -> tuple[int, int] | None:
    """For how many days and sessions a skill has neither loaded nor been missed, if that is long enough to go by."""
    since = max([applied, *(one.at for one in sessions if one.loaded or one.incidents)])
    idle = {(one.project, one.session): one.at for one in sessions if one.at > since}
    days = int((max([time.time(), *idle.values()]) - since) / DAY)
    return (days, len(idle)) if days >= IDLE_DAYS and len(idle) >= IDLE_SESSIONS else None
