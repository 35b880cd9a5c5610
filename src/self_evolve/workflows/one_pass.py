"""The one pass from transcripts to the inbox. `learn`, `work` and `outcomes` all run it."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec import Struct

from self_evolve.control import projects
from self_evolve.control.run import OutOfCalls, Run
from self_evolve.draft.received_guards import offer_received
from self_evolve.draft.run import draft_due, draft_repairs
from self_evolve.history.cache import ExchangeCache
from self_evolve.history.sync import Synced, sync
from self_evolve.learn.run import Established, connect_lessons, read_offline, read_with_model
from self_evolve.ledger.count import count_ledgers
from self_evolve.ledger.inbox import write_draft_files
from self_evolve.ledger.places import ledger_folders
from self_evolve.library.access import why_project_is_unreadable
from self_evolve.outcome.count import count_sessions
from self_evolve.outcome.follow_up import follow_up
from self_evolve.outcome.guards import offer_removals
from self_evolve.outcome.tracked import tracked_changes
from self_evolve.recommend import holds
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.records import IN_PLACE
from self_evolve.skills.reading import why_unreadable
from self_evolve.store.database import Database
from self_evolve.workflows.team import receive_in_projects


class PassResult(Struct, frozen=True):
    synced: Synced
    ledger_problems: list[str]
    team_problems: list[str]
    skipped_projects: list[str]
    """For each project that could not be read: its name, the cause and the next step."""


def run_pass(
    run: Run, use_model: Callable[[Run], bool], *, force: bool = False, only_repairs: bool = False
) -> PassResult:
    """Syncs, reads, counts, drafts and follows up.

    `use_model` says whether the model is to read now. It may also set or clear `run.model`, which drafts.
    """
    cache, established = ExchangeCache(), partial(established_lessons, run.db)
    synced = sync(run, cache, force=force)
    _skip_unreadable_projects(run)
    read_offline(run, cache, established)
    if run.observations or not run.automatic:
        connect_lessons(run)
    if use_model(run):
        with suppress(OutOfCalls):
            read_with_model(run, cache, established)
        connect_lessons(run)
    ledger_problems = [] if only_repairs else count_ledgers(run, include_purged=not run.automatic)
    # The sessions before a change may lie outside this run's window, which only automatic work must keep to.
    without_window = run if run.automatic else Run(run.db)
    without_window.skipped = run.skipped
    tracked = tracked_changes(run.db)
    count_sessions(without_window, tracked)
    if only_repairs:
        draft_repairs(without_window, tracked)
    else:
        draft_due(run, tracked)
    # The person may have applied or undone something while a model was drafting.
    follow_up(run, tracked_changes(run.db))
    offer_removals(run)
    for project in run.included_projects():
        if project.root and not only_repairs:
            offer_received(run, project)
    if not only_repairs:
        write_draft_files(run)
    team_problems = [] if only_repairs else receive_in_projects(run)
    return PassResult(synced, ledger_problems, team_problems, _about_skipped_projects(run))


def _skip_unreadable_projects(run: Run) -> None:
    for project in run.included_projects():
        root = Path(project.root)
        if root.is_absolute() and (problem := why_project_is_unreadable(root) or why_unreadable(*ledger_folders(root))):
            run.skipped[project.id] = problem


def _about_skipped_projects(run: Run) -> list[str]:
    known = {projects.get(run.db, project).root: problem for project, problem in run.skipped.items()}
    others = {path: why for path, why in run.unreadable.items() if not any(Path(x).is_relative_to(path) for x in known)}
    return [
        f"Skipped the project {root}. {problem.message} {problem.suggestion}"
        for root, problem in (known | others).items()
    ]


def established_lessons(db: Database) -> Established:
    """Returns the lessons that are decided or drafted, and the skills that self-evolve made, for `learn/`."""
    in_place = recommendations.in_states(db, IN_PLACE)
    refused = (name for name, hold in holds.every(db).items() if hold.is_the_persons)
    return Established(
        decided={*refused, *(one.lesson for one in in_place)},
        drafted={one.lesson for one in recommendations.in_states(db, ["pending"])},
        made_skills={one.target or "" for one in in_place if one.original is None},
    )
