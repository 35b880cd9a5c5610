"""`status` and the control center's overview: the stored preference, the real state, and the one next step."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from self_evolve.control import limits, lost_exclusions
from self_evolve.control import settings as settings_store
from self_evolve.control.blockers import (
    EXCLUDED,
    Blocker,
    exclusion,
    off,
    quiet,
    revocations,
    spent_budgets,
    stops,
    wrong_clock,
)
from self_evolve.control.project_identity import known_project
from self_evolve.control.settings import PERMISSIONS, Settings
from self_evolve.errors import Problem
from self_evolve.guards.places import files_around
from self_evolve.history.short_history import COUNT_HEADLESS
from self_evolve.history.store import sources, turns
from self_evolve.hosts.registry import agent_shell_variable
from self_evolve.recommend import store as recommendations
from self_evolve.store import activity
from self_evolve.store.database import Database
from self_evolve.store.folder import database_files, is_locked
from self_evolve.text.paths import short_path
from self_evolve.text.times import iso
from self_evolve.workflows.state import open_state

PROTOCOL = 1
"""The version of the JSON that plugins draw. Raise it when a meaning changes: a plugin with another is read-only."""

_UNUSABLE = {"PURGED": "purged", "STATE_CORRUPT": "corrupt", "STATE_TOO_NEW": "corrupt"}


class Status(Struct, frozen=True):
    automatic: bool
    state: str
    reason: str
    next_step: str
    blockers: list[Blocker]
    awaiting_decision: int = 0
    model: str | None = None
    permissions: dict[str, bool] = {}
    emergency_stop: bool = False
    protocol: int = PROTOCOL
    notes: list[str] = []
    """Warnings that block nothing."""


class Overview(Struct, frozen=True):
    status: Status
    agent_shell: str | None
    """The variable that shows that an agent opened this."""
    settings: Settings | None = None
    """None while the state is purged or damaged."""
    folder: str = ""
    calls_used: int = 0
    drafts_used: int = 0
    is_first_run: bool = False
    stamp: tuple[int, ...] = ()
    """A value that changes when anything is stored, so that what takes long to read is read only then."""


def status() -> Status:
    try:
        with open_state(create=False) as db:
            return status_in(db)
    except Problem as problem:
        if problem.code not in _UNUSABLE:
            raise
        cause = Blocker(_UNUSABLE[problem.code], problem.message, problem.suggestion)
        return Status(False, cause.state, cause.reason, cause.next_step, [cause])


def status_in(db: Database) -> Status:
    settings = settings_store.load(db)
    project = known_project(db, str(Path.cwd()))
    blockers = _blockers(db, settings, project.id if project else None)
    awaiting = recommendations.count_awaiting(db)
    if is_locked("reader"):
        free = Blocker("working", "History is being read now.", "self-evolve inbox")
    elif awaiting:
        free = Blocker("awaiting-decision", "A recommendation awaits your decision.", "self-evolve review")
    elif not settings.count_headless and turns.are_all_headless(db):
        reason = "Every turn so far is from a headless run, and does not count. If a person typed them, count them."
        free = Blocker("ready", reason, COUNT_HEADLESS)
    else:
        free = Blocker("ready", "Nothing awaits your decision.", "self-evolve learn")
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
        notes=[*_broken_guards(db), *lost_exclusions.notes(db)],
    )


def shown_model(spec: str | None) -> str:
    """Returns the model's spec as it may be shown. It is scrubbed, since a command or a URL may hold a key."""
    if spec is None or ":" not in spec:
        return spec or "offline"
    from self_evolve.text.scrub import scrub

    return scrub(spec)


def recent_activity(limit: int) -> list[dict[str, Any]]:
    with open_state(create=False) as db:
        return [{**asdict(entry), "at": iso(entry.at)} for entry in activity.latest(db, limit)]


def overview() -> Overview:
    stamp, now = _database_stamp(), status()
    if now.state in ("purged", "corrupt"):
        return Overview(now, agent_shell_variable())
    with open_state(create=False) as db:
        return Overview(
            status=now,
            agent_shell=agent_shell_variable(),
            settings=settings_store.load(db),
            folder=str(Path.cwd()),
            calls_used=limits.calls_used(db),
            drafts_used=limits.drafts_used(db),
            is_first_run=not now.awaiting_decision and not turns.any_read(db),
            stamp=stamp,
        )


def _database_stamp() -> tuple[int, ...]:
    """Returns the times and sizes of the database's files.

    Readers touch the log's index and leave an empty log, so neither counts.
    """
    found = []
    for path in database_files():
        with suppress(FileNotFoundError):
            if (stat := path.stat()).st_size and not path.name.endswith("-shm"):
                found += [stat.st_mtime_ns, stat.st_size]
    return tuple(found)


def _broken_guards(db: Database) -> list[str]:
    """Returns one line if a guard here cannot work. A stored guard is not checked again, since that is slow to load."""
    if not (paths := files_around(str(Path.cwd()))):
        return []
    from self_evolve.guards.file import faults_of

    checked = {one.draft.guard for one in recommendations.with_guards(db) if one.draft.guard}
    broken = next((path for path in paths if faults_of(Path(path), checked)), None)
    return [f"A guard may not work, since {short_path(broken)} has a fault. See: self-evolve doctor"] if broken else []


def _unsupported_hosts(db: Database) -> list[Blocker]:
    reasons = {source.host: source.error for source in sources.failed(db) if source.error_code == "UNSUPPORTED_HOST"}
    return [Blocker("unsupported-host", reason, "self-evolve health") for reason in reasons.values()]


def _blockers(db: Database, settings: Settings, project: str | None) -> list[Blocker]:
    """Returns everything that stops automatic work. The first one names the state."""
    never_ran = Blocker("not-validated", "Automatic work has not run yet.", "self-evolve install")
    return [
        *stops(settings),
        *exclusion(db, project),
        *([EXCLUDED] if project is None and lost_exclusions.may_cover(db, Path.cwd()) else []),
        *off(settings),
        *revocations(settings),
        *([never_ran] if settings.boundary is None else []),
        *wrong_clock(db, settings, project),
        *_unsupported_hosts(db),
        *spent_budgets(db, settings),
        *quiet(settings),
    ]
