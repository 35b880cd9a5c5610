"""One automatic pass, as a host's plugin starts it after each turn."""

import os
import time

from msgspec import Struct

from self_evolve.control import blockers, boundary, limits
from self_evolve.control import settings as settings_store
from self_evolve.control.run import Run
from self_evolve.draft.due import lessons_due
from self_evolve.draft.with_model import CALLS_PER_DRAFT
from self_evolve.errors import Problem
from self_evolve.hosts.models import open_model
from self_evolve.learn import run as reading
from self_evolve.models.base import PROMPT_TOO_LONG
from self_evolve.outcome.tracked import tracked_changes
from self_evolve.recommend import holds
from self_evolve.store import activity
from self_evolve.store.database import Database, transaction
from self_evolve.store.folder import lock, tombstone_path, unwritable, wake_path
from self_evolve.text.sentences import counted
from self_evolve.workflows.data.retention import expire
from self_evolve.workflows.one_pass import PassResult, run_pass
from self_evolve.workflows.state import open_state
from self_evolve.workflows.status import PROTOCOL

DEADLINE = 15 * 60
TURNS_WORTH_A_CALL = 50


class Worked(Struct):
    observations: int = 0
    llm_calls: int = 0
    stopped_by: str | None = None
    """Why it did nothing or ended early."""
    skipped_projects: list[str] = []


def work() -> Worked:
    """Runs passes until no wake-up is waiting.

    It never fails: nobody would read an error, and `status` tells the same.
    """
    if os.environ.get("SELF_EVOLVE_PLUGIN_PROTOCOL", str(PROTOCOL)) != str(PROTOCOL):
        return Worked(stopped_by="The plugin speaks another protocol version. `self-evolve install` updates it.")
    result, deadline = Worked(), time.monotonic() + DEADLINE
    try:
        with open_state() as db:
            wake_path().touch(mode=0o600)
            # A worker looks for the wake file again after it lets go of the lock, so no wake-up falls between two.
            while wake_path().exists() and time.monotonic() < deadline:
                with lock("worker", timeout=0), lock("reader", timeout=DEADLINE):
                    wake_path().unlink(missing_ok=True)
                    _pass_unless_blocked(db, deadline, result)
    except TimeoutError:
        result.stopped_by = "Another process is at work, and will pick this up."
    except Problem as problem:
        result.stopped_by = problem.message
    except OSError as error:
        result.stopped_by = unwritable(error).message
    return result


def _pass_unless_blocked(db: Database, deadline: float, result: Worked) -> None:
    """Runs one pass unless something blocks it, and records a failure for the breaker."""
    with transaction(db):
        settings = settings_store.load(db)
        if settings.boundary is None and settings.automatic:
            settings_store.change(db, boundary=boundary.starting_now(settings))
            activity.record(db, "set-up", "Automatic work ran for the first time. It reads nothing older.")
    if not blockers.stops(settings):
        expire(db)
    run = Run(db, automatic=True, deadline=deadline)
    if held := blockers.for_automatic_work(run.settings):
        result.stopped_by = held[0].reason
        return
    try:
        result.skipped_projects = _pass(run).skipped_projects
    except Exception as error:
        code = error.code if isinstance(error, Problem) else type(error).__name__
        if code == "STATE_CORRUPT":
            raise
        result.stopped_by = error.message if isinstance(error, Problem) else f"An internal error: {code}."
        if code not in ("SUPERSEDED", PROMPT_TOO_LONG) and not tombstone_path().exists():
            with transaction(db):
                limits.record_fault(db, f"Automatic work failed ({code}). `self-evolve learn` shows the whole error.")
    finally:
        result.observations += run.observations
        result.llm_calls += run.calls


def _pass(run: Run) -> PassResult:
    passed = run_pass(run, _use_model)
    if run.observations:
        with run.storing():
            found = f"Found {counted(run.observations, 'observation')} in {counted(passed.synced.turns, 'new turn')}."
            activity.record(run.db, "worked", found, automatic=True)
    return passed


def _use_model(run: Run) -> bool:
    """Opens the model, and returns whether it is to read now.

    It is opened this late so that a fault in it does not keep the offline reader from its work.
    """
    if run.settings.calls_per_hour >= CALLS_PER_DRAFT:  # With less, offline drafts are better than none.
        run.model = open_model(run.settings.model_spec or "offline")
    return run.model is not None and _is_worth_a_call(run)


def _is_worth_a_call(run: Run) -> bool:
    waiting = reading.waiting_for_model(run)
    if sum(count for count, _ in waiting.values()) >= TURNS_WORTH_A_CALL:
        return True
    if any(oldest <= time.time() - limits.DAY for _, oldest in waiting.values()):
        return True
    return limits.drafts_used(run.db) < run.settings.drafts_per_day and any(
        lesson.projects & waiting.keys() and not holds.is_blocked(run.db, lesson.id)
        for lesson in lessons_due(run, tracked_changes(run.db))
    )
