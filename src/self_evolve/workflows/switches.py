"""On and Off, the permissions, exclusions, Emergency Stop and the breaker."""

import time
from pathlib import Path

from self_evolve.control import blockers, boundary, off_periods
from self_evolve.control import settings as settings_store
from self_evolve.control.project_identity import known_project, register
from self_evolve.errors import Problem
from self_evolve.history.store import sources
from self_evolve.learn.lessons import current_lessons
from self_evolve.ledger.counted import mark_lines_everywhere
from self_evolve.recommend.support import withdraw_unsupported
from self_evolve.store import activity
from self_evolve.store.database import Database, transaction
from self_evolve.workflows.clock_jumps import bring_back_to_now
from self_evolve.workflows.data.purge import erase_for_revoked_permission
from self_evolve.workflows.state import finish_erasure, open_state, require_person


def turn_on() -> None:
    require_person("turn automatic recommendations On")
    with open_state() as db, transaction(db):
        settings = settings_store.load(db)
        if settings.automatic:
            project = known_project(db, str(Path.cwd()))
            if blockers.wrong_clock(db, settings, project.id if project else None):
                bring_back_to_now(db, time.time())
                activity.record(db, "on", "Times that lay in the future were brought back to now.")
            return
        off_periods.end(db, None)
        mark_lines_everywhere(db)
        now = boundary.starting_now(settings)
        settings_store.change(db, automatic=True, revoked=(), boundary=now, evidence_from=now)
        settings_store.close_generation(db)
        activity.record(db, "on", "Automatic recommendations were turned On, with all three permissions.")


def turn_off() -> None:
    with open_state() as db, transaction(db):
        _turn_off(db)


def set_permission(name: str, *, granted: bool) -> None:
    require_person("grant a permission" if granted else "revoke a permission, which deletes data")
    with open_state() as db:
        with transaction(db):
            revoked = settings_store.load(db).revoked
            if granted == (name not in revoked):
                return
            settings_store.change(db, revoked=sorted(set(revoked) ^ {name}))
            activity.record(db, "consent", f"The {name} permission was {'restored' if granted else 'revoked'}.")
            if granted:
                return
            _turn_off(db)
            settings_store.close_generation(db)
            erase_for_revoked_permission(db, name)
        finish_erasure(db)


def set_included(*, included: bool) -> str:
    """Includes or excludes the project that the working directory is in, and returns its root."""
    if included:
        require_person("include a project")
    with open_state() as db, transaction(db):
        project = register(db, str(Path.cwd()))
        if included == off_periods.has_begun(db, project.id):
            mark_lines_everywhere(db)
            (off_periods.end if included else off_periods.begin)(db, project.id)
            if included:
                sources.mark_all_unread(db)
            mark_lines_everywhere(db)
            settings_store.close_generation(db)
            withdraw_unsupported(db, current_lessons(db, settings_store.load(db)))
            activity.record(db, "project", f"A project was {'included' if included else 'excluded'}.")
        if included and project.id in off_periods.excluded_projects(db):
            message = f"{project.root} lies inside an excluded folder."
            raise Problem(
                "PROJECT_EXCLUDED",
                message,
                "Run `self-evolve include` in that folder.",
                consequence="Nothing was changed.",
            )
        return project.root


def set_emergency_stop(*, engaged: bool) -> None:
    if not engaged:
        require_person("lift Emergency Stop")
    with open_state() as db, transaction(db):
        if settings_store.load(db).emergency_stop != engaged:
            settings_store.change(db, emergency_stop=engaged)
            settings_store.close_generation(db)
            activity.record(db, "emergency-stop", f"Emergency Stop was turned {'on' if engaged else 'off'}.")


def reset_breaker() -> None:
    require_person("let work go on after repeated faults")
    with open_state() as db, transaction(db):
        settings_store.change(db, breaker_open=False)
        activity.record(db, "breaker", "Work was allowed to go on after repeated faults.")


def _turn_off(db: Database) -> None:
    if settings_store.load(db).automatic:
        settings_store.change(db, automatic=False)
        settings_store.close_generation(db)
        mark_lines_everywhere(db)
        off_periods.begin(db, None)
        activity.record(db, "off", "Automatic recommendations were turned Off.")
