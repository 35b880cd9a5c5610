"""The stored preference beside the real state, and the one next step."""

from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from self_evolve.control import settings as stored
from self_evolve.control import suppressors
from self_evolve.control.settings import PERMISSIONS
from self_evolve.control.suppressors import Suppressor
from self_evolve.errors import Problem
from self_evolve.learn.projects import known_project
from self_evolve.store import activity, recommendations, turns
from self_evolve.store.database import Database
from self_evolve.store.folder import is_locked
from self_evolve.text.times import iso
from self_evolve.workflows.short_history import COUNT_HEADLESS
from self_evolve.workflows.state import open_state

PROTOCOL = 1
"""Raised when JSON that a plugin draws changes its meaning. A plugin with another number is read-only."""

_UNUSABLE = {"PURGED": "purged", "STATE_CORRUPT": "corrupt", "STATE_TOO_NEW": "corrupt"}


class Status(Struct, frozen=True):
    automatic: bool
    state: str
    reason: str
    next_step: str
    blockers: list[Suppressor]
    awaiting_decision: int = 0
    model: str | None = None
    permissions: dict[str, bool] = {}
    emergency_stop: bool = False
    protocol: int = PROTOCOL


def status() -> Status:
    try:
        with open_state(create=False) as db:
            return status_in(db)
    except Problem as problem:
        if problem.code not in _UNUSABLE:
            raise
        cause = Suppressor(_UNUSABLE[problem.code], problem.message, problem.suggestion)
        return Status(False, cause.state, cause.reason, cause.next_step, [cause])


def status_in(db: Database) -> Status:
    settings = stored.load(db)
    project = known_project(db, str(Path.cwd()))
    blockers = suppressors.every(db, settings, project.id if project else None)
    awaiting = recommendations.count_awaiting(db)
    if is_locked("reader"):
        free = Suppressor("working", "History is being read now.", "self-evolve inbox")
    elif awaiting:
        free = Suppressor("awaiting-decision", "A recommendation awaits your decision.", "self-evolve review")
    elif not settings.count_headless and turns.are_all_headless(db):
        reason = "Every turn so far is from a headless run, and adds no support. If a person typed them, count them."
        free = Suppressor("ready", reason, COUNT_HEADLESS)
    else:
        free = Suppressor("ready", "Nothing awaits your decision.", "self-evolve learn")
    shown = blockers[0] if blockers else free
    comes_first = shown.state == "not-validated" and (
        awaiting or free.next_step == COUNT_HEADLESS or not turns.any_read(db)
    )
    return Status(
        automatic=settings.automatic,
        state=shown.state,
        reason=f"{shown.reason} {free.reason}" if comes_first and free.next_step == COUNT_HEADLESS else shown.reason,
        next_step=free.next_step if comes_first else shown.next_step,
        blockers=blockers,
        awaiting_decision=awaiting,
        model=shown_model(settings.model_spec),
        permissions={name: name not in settings.revoked for name in PERMISSIONS},
        emergency_stop=settings.emergency_stop or settings.stopped_by_variable,
    )


def shown_model(spec: str | None) -> str:
    """A command or a URL may hold a key."""
    if spec is None or ":" not in spec:
        return spec or "offline"
    from self_evolve.text.scrub import scrub

    return scrub(spec)


def recent_activity(limit: int) -> list[dict[str, Any]]:
    with open_state(create=False) as db:
        return [{**asdict(entry), "at": iso(entry.at)} for entry in activity.latest(db, limit)]
