"""The guards that the person has accepted, and the proposals to add, accept or remove one."""

from contextlib import nullcontext

from self_evolve.control.run import Run
from self_evolve.guards import store as guard_store
from self_evolve.guards.backtest import Backtest
from self_evolve.guards.rules import Guard
from self_evolve.learn.lessons import Lesson
from self_evolve.learn.records import Author
from self_evolve.library.library import Library
from self_evolve.recommend import holds
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.edits import AddGuard, GuardFile, RemoveGuard
from self_evolve.recommend.propose import propose, rejection_key
from self_evolve.recommend.records import Draft, Reason, Recommendation
from self_evolve.recommend.render import render
from self_evolve.store.database import Database


def accepted_guards(db: Database, project: str | None = None) -> list[tuple[Recommendation, Guard]]:
    """Returns each guard whose recommendation is applied, in one project or in all. Undo thereby ends it."""
    applied = (one for one in recommendations.with_guards(db, "applied") if project in (None, one.project))
    return [(one, added.guard) for one in applied if (added := one.draft.edit_of(AddGuard))]


def guard_draft(
    db: Database, project: str, guard: Guard, author: Author, reason: Reason, *, is_received: bool = False
) -> Draft:
    """Returns the draft that adds the guard, in place of any accepted one that stops the same calls."""
    ends = tuple(one.id for one, other in accepted_guards(db, project) if other.stops_the_same_as(guard))
    return Draft(guard.title, author, (AddGuard(GuardFile(), guard, is_received),), reason, ends=ends)


def propose_guard(
    run: Run, project: str, draft: Draft, backtest: Backtest | None, *, lesson: Lesson | None = None, requested: bool
) -> Recommendation | None:
    """Queues a draft about a guard, with its backtest. What the person asks for now outweighs an earlier rejection."""
    library = Library(run.db, run.settings, project)
    library.require_readable()
    change = render(draft.edits, library)
    with nullcontext() if run.db.in_transaction else run.storing():
        if requested:
            holds.lift(run.db, rejection_key(draft, change, project))
        proposed = propose(run, draft, change, library, project=project, lesson=lesson, requested=requested)
        if proposed and backtest:
            guard_store.put_backtest(run.db, proposed.id, project, backtest)
    return proposed


def propose_removal(run: Run, project: str, guard: Guard, why: str, *, requested: bool) -> Recommendation | None:
    ends = tuple(one.id for one, other in accepted_guards(run.db, project) if other == guard)
    title, edit = f"Remove a guard: {guard.title}", RemoveGuard(GuardFile(), guard)
    draft = Draft(title, "person" if requested else "offline", (edit,), Reason("retire", why), ends=ends)
    return propose_guard(run, project, draft, None, requested=requested)
