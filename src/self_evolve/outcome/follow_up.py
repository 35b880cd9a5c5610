"""Proposes what outcomes call for: an Undo, an overwritten change again, or the retirement of an unused skill."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

from self_evolve.control.run import Run, ends_the_run
from self_evolve.errors import Problem
from self_evolve.library.library import Library
from self_evolve.outcome.idle import idle_days_and_sessions
from self_evolve.outcome.overwritten import reapplied
from self_evolve.outcome.summary import Alarm, Outcome, outcome_of
from self_evolve.outcome.tracked import TrackedChange, counted_sessions
from self_evolve.recommend import holds, removal
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.change import Change
from self_evolve.recommend.edits import (
    ExactBytes,
)
from self_evolve.recommend.propose import exact_draft, propose
from self_evolve.recommend.records import Draft, Reason, Recommendation, TimeSpan
from self_evolve.recommend.retirement import propose_retirement
from self_evolve.recommend.support import supersede

_OVERWRITTEN = "The change is no longer in its file. An update or a checkout may have overwritten it."


def follow_up(run: Run, changes: Sequence[TrackedChange]) -> None:
    """Proposes what the outcomes call for, and withdraws what they no longer do. Call it after repairs are drafted."""
    included = {None, *(project.id for project in run.included_projects())}
    every = [tracked for tracked in changes if tracked.latest.project in included]
    lost, failing, not_failing = propose_reapplying(run, every), set[str](), set[str]()
    for tracked in (tracked for tracked in every if tracked.latest.id not in lost):
        outcome, note = outcome_of(run.db, run.settings, tracked, Alarm()), holds.find(run.db, tracked.subject)
        is_beyond_repair = not tracked.latest.lesson or (note is not None and note.cause in ("blocked", "declined"))
        if outcome.verdict == "worse" or (outcome.verdict == "not-helping" and is_beyond_repair):
            propose_undo(run, tracked.latest, outcome, note.reason if note else "")
        if outcome.verdict in ("worse", "not-helping"):
            failing.add(tracked.latest.id)
        else:
            not_failing.add(tracked.subject)
    idle = _propose_retiring_idle_skills(run, every)
    with run.storing():
        for pending in recommendations.in_states(run.db, ["pending"]):
            draft = pending.draft
            is_stale = (
                (draft.reason.kind in ("undo", "reapply") and not {*draft.ends} & (failing | lost))
                or (draft.reason.kind == "repair" and pending.lesson in not_failing and not pending.requested)
                or (draft.reason.cause == "unused" and pending.target not in idle)
                or (draft.reason.cause == "unneeded" and {*draft.ends} & failing)
            )
            if is_stale and pending.project in included:
                supersede(run.db, pending, "The reason for it has passed.")


def propose_reapplying(run: Run, every: Collection[TrackedChange]) -> set[str]:
    """Proposes each overwritten change again, and returns the ids of all that are overwritten.

    Of several in one file, each is proposed once the one before it has been decided.
    """
    lost, offered = {name: since for tracked in every for name, since in tracked.lost.items()}, set[str | None]()
    pending = recommendations.in_states(run.db, ["pending"]) if lost else []
    redrafted = {name for one in pending if one.draft.reason.kind == "change" for name in one.draft.ends}
    for change in sorted(recommendations.with_ids(run.db, lost.keys() - redrafted), key=lambda one: one.applied):
        old, reason = change.draft, Reason("reapply", cause="overwritten", diagnosis=_OVERWRITTEN)
        draft = replace(old, edits=(ExactBytes(old.place, old.lines, old.replaced),), reason=reason, ends=(change.id,))
        spans = (*change.overwritten, (lost[change.id], None))
        with _skip_on_problem():
            if change.target not in offered and _propose_in_project(
                run, change, draft, reapplied(change), change.lesson, spans
            ):
                offered.add(change.target)
    return set(lost)


def propose_undo(run: Run, change: Recommendation, outcome: Outcome, diagnosis: str = "") -> None:
    with _skip_on_problem():
        reversal = removal.reverse_change(change, recommendations.in_states(run.db, ["applied"]))
        reason = Reason("undo", outcome.summary, diagnosis=diagnosis)
        if reversal.original not in (None, reversal.content):
            _propose_in_project(
                run, change, exact_draft(f"Undo: {change.draft.title}", reason, reversal, (change.id,)), reversal
            )


@contextmanager
def _skip_on_problem() -> Iterator[None]:
    """Skips a proposal that cannot be made. A problem that ends the run is still raised."""
    try:
        yield
    except (Problem, OSError) as error:
        if ends_the_run(Problem.of(error)):
            raise


def _propose_retiring_idle_skills(run: Run, every: Collection[TrackedChange]) -> set[str | None]:
    """Proposes to retire each learned skill that is idle, and returns their paths."""
    found = set()
    for made in (one for tracked in every for one in tracked.in_place if removal.created_a_skill(one)):
        sharing = [tracked for tracked in every if any(one.target == made.target for one in tracked.in_place)]
        sessions = [one for tracked in sharing for one in counted_sessions(run.db, run.settings, tracked)]
        if idle := idle_days_and_sessions(sessions, max(tracked.latest.applied for tracked in sharing)):
            why = f"It has not loaded for {idle[0]} days and {idle[1]} sessions, and its friction has not come back."
            with _skip_on_problem():
                propose_retirement(run, made, "unused", why)
            found.add(made.target)
    return found


def _propose_in_project(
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
