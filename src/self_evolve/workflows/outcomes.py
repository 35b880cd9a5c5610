"""`outcomes`: reports what has happened since each change, and the trend in friction."""

import sqlite3
import time
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from self_evolve.control import blockers, off_periods
from self_evolve.control import settings as settings_store
from self_evolve.control.limits import DAY
from self_evolve.control.run import Run
from self_evolve.errors import Problem
from self_evolve.outcome import store as outcome_store
from self_evolve.outcome.follow_up import propose_undo
from self_evolve.outcome.guards import guard_outcomes
from self_evolve.outcome.summary import Alarm, Outcome, outcome_of, outcomes_in
from self_evolve.outcome.tracked import tracked_changes
from self_evolve.recommend.guards import accepted_guards
from self_evolve.store.folder import lock
from self_evolve.workflows.state import open_state


class Period(Struct, frozen=True):
    start: float
    end: float
    turns: int
    friction: int
    per_100_turns: float | None
    applied: int
    """How many of the changes in place were applied in it."""


def outcomes() -> list[Outcome]:
    """Returns the outcomes from the stored counts, and reads nothing new."""
    with open_state(create=False) as db:
        return [*outcomes_in(db, tracked_changes(db), Alarm()), *guard_outcomes(db)]


def friction_trend(periods: int = 12, days: int = 7) -> list[Period]:
    """Returns the friction in each period up to today, the oldest first. Days are UTC ones."""
    first_day = int(time.time() // DAY) + 1 - periods * days
    with open_state(create=False) as db:
        by_day = outcome_store.friction_by_day(
            db, first_day * DAY, settings_store.load(db).count_headless, off_periods.excluded_projects(db)
        )
        applied = [change.applied for tracked in tracked_changes(db) for change in tracked.in_place]
    found = []
    for start in range(first_day, first_day + periods * days, days):
        turns, friction = (sum(row[column] for row in by_day if start <= row[0] < start + days) for column in (1, 2))
        changes = sum(start <= moment / DAY < start + days for moment in applied)
        rate = round(100 * friction / turns, 1) if turns else None
        found.append(Period(start * DAY, (start + days) * DAY, turns, friction, rate, changes))
    return found


def check_outcomes(
    alarm: Alarm, skill: str | None, path: Path | None, *, cached: bool, force: bool, roll_back: bool
) -> list[Outcome]:
    """Returns the outcomes, after reading offline what has happened since the oldest change.

    Where it may not read, the stored counts stand. `roll_back` proposes an Undo for each alert.
    """
    with open_state(create=False) as db:
        every = tracked_changes(db)
        applied = [*(tracked.applied[0] for tracked in every), *(one.applied for one, _ in accepted_guards(db))]
        run = Run(db, since=min(applied, default=0))
        if run.window.since and not cached and not blockers.stops(run.settings):
            # Another run may be reading, a permission revoked, or the state read-only in a sandbox.
            with suppress(TimeoutError, Problem, sqlite3.OperationalError), lock("reader", timeout=0):
                run.require_permissions()
                from self_evolve.workflows.one_pass import run_pass

                run_pass(run, lambda _: False, force=force, only_repairs=True)
                every = tracked_changes(db)
        chosen = [one for one in outcomes_in(db, every, alarm) if _is_about(one, skill, path)]
        if roll_back:
            alerts = {one.id for one in chosen if one.alert}
            for tracked in (tracked for tracked in every if tracked.latest.id in alerts):
                propose_undo(run, tracked.latest, outcome_of(db, run.settings, tracked, alarm))
            chosen = [one for one in outcomes_in(db, every, alarm) if _is_about(one, skill, path)]
        return [*chosen, *(one for one in guard_outcomes(db) if _is_about(one, skill, path))]


def _is_about(outcome: Outcome, skill: str | None, path: Path | None) -> bool:
    target = Path(outcome.target or "")
    return (not skill or skill in (outcome.skill, target.parent.name)) and (
        not path or path.expanduser().resolve() in (target, target.parent)
    )
