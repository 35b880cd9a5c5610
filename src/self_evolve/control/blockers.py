"""The conditions that hold automatic work or Apply back. None of them changes the person's preference."""

import time

from msgspec import Struct

from self_evolve.control import boundary, limits, off_periods, projects
from self_evolve.control.clock import SLACK
from self_evolve.control.settings import Settings
from self_evolve.errors import Problem
from self_evolve.store.database import Database


class Blocker(Struct, frozen=True):
    state: str
    reason: str
    next_step: str

    def as_problem(self, consequence: str) -> Problem:
        return Problem(self.state.upper().replace("-", "_"), self.reason, self.next_step, consequence=consequence)


EXCLUDED = Blocker("project-excluded", "The project is excluded.", "In its folder, run: self-evolve include")


def stops(settings: Settings) -> list[Blocker]:
    """Returns the blockers of both automatic work and Apply."""
    found = []
    if settings.stopped_by_variable:
        found.append(Blocker("emergency-stop", "SELF_EVOLVE_KILL is set.", "Unset SELF_EVOLVE_KILL."))
    if settings.emergency_stop:
        found.append(Blocker("emergency-stop", "Emergency Stop is on.", "self-evolve kill-switch off"))
    if settings.breaker_open:
        reason = f"Work stopped after {limits.FAULTS_TO_TRIP} faults in a day; `self-evolve activity` lists them."
        found.append(Blocker("breaker", reason, "self-evolve reset-breaker --confirm RESET SELF-EVOLVE BREAKER"))
    return found


def revocations(settings: Settings) -> list[Blocker]:
    return [
        Blocker("permission-revoked", f"The {name} permission is revoked.", f"self-evolve consent {name} on")
        for name in settings.revoked
    ]


def exclusion(db: Database, project: str | None) -> list[Blocker]:
    return [EXCLUDED] if project in off_periods.excluded_projects(db) else []


def wrong_clock(db: Database, settings: Settings, project: str | None) -> list[Blocker]:
    """Returns a blocker if a time that lies in the future keeps today's activity from being read."""
    limits_of_work = [0 if settings.boundary is None else boundary.in_force(db, settings)]
    limits_of_work += [projects.get(db, project).purged_at] if project else []
    until = max(off_periods.hidden_until(db, project), *limits_of_work)
    if until <= time.time() + SLACK or not settings.automatic:
        return []
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(until))
    reason = f"The clock is or was wrong, so activity until {when} is not read. If it is wrong now, put it right."
    return [Blocker("wrong-clock", f"{reason} If it is right, `on` reads from now.", "self-evolve on")]


def quiet(settings: Settings) -> list[Blocker]:
    if not limits.is_quiet(settings.quiet_hours, time.strftime("%H:%M")):
        return []
    reason = f"Automatic work waits during quiet hours ({settings.quiet_hours})."
    return [Blocker("quiet-hours", reason, "Wait, or run: self-evolve budget --quiet-hours off")]


def spent_budgets(db: Database, settings: Settings) -> list[Blocker]:
    found = []
    if settings.model_spec not in (None, "offline") and limits.calls_used(db) >= settings.calls_per_hour:
        reason = f"No automatic model calls are left of {settings.calls_per_hour} an hour. Offline reading goes on."
        found.append(Blocker("budget", reason, "self-evolve budget --calls-per-hour N"))
    if limits.drafts_used(db) >= settings.drafts_per_day:
        reason = f"No automatic drafts are left of {settings.drafts_per_day} a day. Reading goes on."
        found.append(Blocker("budget", reason, "self-evolve budget --drafts-per-day N"))
    return found


def for_apply(db: Database, settings: Settings, project: str | None) -> list[Blocker]:
    return stops(settings) + revocations(settings) + exclusion(db, project)


def for_automatic_work(settings: Settings) -> list[Blocker]:
    return stops(settings) + off(settings) + revocations(settings) + quiet(settings)


def off(settings: Settings) -> list[Blocker]:
    reason = "Automatic recommendations are Off, and activity from this period will never be read."
    return [] if settings.automatic else [Blocker("off", reason, "self-evolve on")]
