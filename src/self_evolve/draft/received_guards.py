"""Offers for acceptance the guards that have come into a project's file without this person's decision."""

from contextlib import suppress

from self_evolve.control.projects import Project
from self_evolve.control.run import Run
from self_evolve.draft.guard_patterns import PatternFinder
from self_evolve.errors import Problem
from self_evolve.guards.file import entries_of
from self_evolve.guards.rules import Guard
from self_evolve.recommend import holds, support
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.change import Change
from self_evolve.recommend.edits import AddGuard
from self_evolve.recommend.guards import accepted_guards, guard_draft, propose_guard
from self_evolve.recommend.propose import rejection_key
from self_evolve.recommend.records import Draft, Reason

_WHY = (
    "This guard is in the project's file, and you have not accepted it: it came with a pull, or was written by hand. "
    "Its message will reach your agent. Accepting it changes no file."
)
_MOST_AT_ONCE = 50


def offer_received(run: Run, project: Project) -> None:
    """Queues each such guard that the person has not turned down, and withdraws those that have left the file."""
    in_file: list[Guard] = []
    with suppress(Problem):  # `guard list` reports a broken file.
        in_file = [*entries_of(project.root).guards.values()]
    known = {guard for _, guard in accepted_guards(run.db, project.id)}
    for pending in recommendations.with_guards(run.db, "pending"):
        if pending.project == project.id and (added := pending.draft.edit_of(AddGuard)):
            if added.is_received and added.guard not in in_file:
                with run.storing():
                    support.supersede(run.db, pending, "The guard is no longer in the project's file.")
            known.add(added.guard)
    new = (guard for guard in dict.fromkeys(in_file) if guard not in known)
    drafts = (guard_draft(run.db, project.id, guard, "person", Reason(why=_WHY), is_received=True) for guard in new)
    finder = PatternFinder(run, project.id)
    for draft in [draft for draft in drafts if not _is_turned_down(run, draft, project.id)][:_MOST_AT_ONCE]:
        assert draft.guard is not None
        with suppress(Problem):
            propose_guard(run, project.id, draft, finder.past.backtest(draft.guard), requested=False)


def _is_turned_down(run: Run, draft: Draft, project: str) -> bool:
    """Asked before the backtest, so that such a guard does not cost a reading of the history on every pass."""
    return holds.find(run.db, rejection_key(draft, Change(None, None, b""), project)) is not None
