"""`purge`: deletes data at the person's request."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from msgspec import Struct

from self_evolve.control import projects
from self_evolve.control import settings as settings_store
from self_evolve.control.project_identity import known_project
from self_evolve.errors import Problem
from self_evolve.guards.places import accepted_path
from self_evolve.learn import store as evidence
from self_evolve.learn.lessons import counted_for, current_lessons
from self_evolve.ledger.draft_files import delete_marked_drafts, mark_drafts_for_deletion
from self_evolve.recommend import holds
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.holds import Hold
from self_evolve.recommend.records import IN_PLACE, Recommendation
from self_evolve.recommend.support import keep_rejections_by_hash, withdraw_unsupported
from self_evolve.store import activity
from self_evolve.store.database import Database, transaction
from self_evolve.store.folder import (
    delete_data_files,
    lock,
    lock_files,
    make_private,
    state_folder,
    tombstone_path,
)
from self_evolve.store.saving import replace_file
from self_evolve.workflows.data import erasure
from self_evolve.workflows.data.reinitialize import tombstone_text
from self_evolve.workflows.guard_hooks import switch_hooks
from self_evolve.workflows.state import finish_erasure, open_state, require_person

Scope = Literal[
    "observations", "project-evidence", "proposals", "project", "global-recommendations", "global-recommendation"
]


class Purged(Struct):
    scope: str
    observations: int = 0
    recommendations: int = 0
    kept_in_place: int = 0
    """Applied changes, which keep what Undo needs."""


def purge(scope: Scope, id_start: str = "") -> Purged:
    require_person("delete data")
    result = Purged(scope)
    with open_state() as db:
        with transaction(db):
            settings_store.close_generation(db)
            settings_store.change(db, erasure_owed=True)
            if scope.startswith("global"):
                _purge_global(db, id_start, result)
            elif project := known_project(db, str(Path.cwd())):
                _purge_in_project(db, scope, project.id, result)
            activity.record(db, "purged", f"Purged: {scope}.")
        if not finish_erasure(db):
            message = "The data is deleted, but another process is reading the database, so its log still holds a copy."
            raise Problem("STATE_BUSY", message, "Run the command again.", retryable=True)
    return result


def erase_for_revoked_permission(db: Database, permission: str) -> None:
    """Deletes the data that a revoked permission covered.

    An offline lesson's title and draft are the person's own words, so they go with the excerpts.
    """
    keep_rejections_by_hash(db)
    if permission == "cross-repo":
        _delete_recommendations(db, lambda found: found.project is None)
    else:
        _delete_recommendations(db, lambda found: True)
        erasure.delete_excerpts(db)
        for project in projects.every(db):
            if permission == "observations":
                erasure.delete_observations(db, project)
            erasure.delete_lessons(db, project)
            erasure.forget_what_was_read(db, project)
    erasure.delete_global_lessons(db)
    evidence.drop_unsupported(db)
    settings_store.change(db, erasure_owed=True)


def purge_all() -> None:
    """Deletes all stored data.

    Once the tombstone is there, no process stores anything, and any command finishes the purge.
    """
    require_person("delete all data")
    make_private(state_folder())
    with suppress(Problem), open_state(create=False) as db:
        with transaction(db):
            # A worker may keep the deleted file open until after `reinitialize`. This stops it then too.
            settings_store.close_generation(db)
            # Only the state knows where the generated drafts are.
            _delete_recommendations(db, lambda found: found.draft.file is not None)
            settings_store.change(db, erasure_owed=True)
        delete_marked_drafts(db)
    with lock("writer"):
        had_guards = Path(accepted_path(str(state_folder()))).exists()
        _leave_tombstone()
        delete_data_files()
    with suppress(OSError, Problem):
        if had_guards:
            switch_hooks([])
    for path in lock_files():
        with suppress(OSError):  # Windows keeps a lock that is held. It is empty.
            path.unlink(missing_ok=True)


def _leave_tombstone() -> None:
    text = tombstone_text()
    try:
        replace_file(tombstone_path(), text)
    except Problem:  # A full disk must not stop a purge. A length takes no room, and still says that there was a word.
        tombstone_path().touch(mode=0o600)
        os.truncate(tombstone_path(), len(text))


def _delete_recommendations(
    db: Database, is_meant: Callable[[Recommendation], bool], result: Purged | None = None
) -> None:
    meant = list(filter(is_meant, recommendations.in_states(db)))
    mark_drafts_for_deletion(db, meant)
    deleted = erasure.delete_recommendations(db, [found.id for found in meant])
    if result:
        result.recommendations += deleted
        result.kept_in_place += len(meant) - deleted


def _delete_and_hold(db: Database, is_meant: Callable[[Recommendation], bool], result: Purged) -> None:
    """Deletes recommendations and holds their lessons, or the evidence would bring the same drafts back."""
    for found in filter(is_meant, recommendations.in_states(db, ["pending"])):
        if found.lesson:
            holds.put(db, Hold(found.lesson, "declined", "You purged its recommendation.", 2 * found.support))
    _delete_recommendations(db, is_meant, result)


def _purge_global(db: Database, id_start: str, result: Purged) -> None:
    one = recommendations.find(db, id_start) if id_start else None
    if one and one.project:
        raise Problem("NOT_FOUND", f"Recommendation {one.id} is not a global one.", "self-evolve purge proposals")
    if one and one.state in IN_PLACE:
        message = f"Recommendation {one.id} is in place, and its record is what Undo needs."
        raise Problem("WRONG_STATE", message, f"self-evolve undo {one.id}", consequence="Nothing was deleted.")
    _delete_and_hold(db, lambda found: found.project is None and (one is None or found.id == one.id), result)


def _purge_in_project(db: Database, scope: Scope, project: str, result: Purged) -> None:
    parts = counted_for(db, project)
    if scope == "proposals":
        _delete_and_hold(db, lambda found: found.project in parts, result)
        return
    for lost in parts[1:]:  # Only the evidence links it to the project, and a later purge must still find it.
        projects.hand_over_folders(db, lost, project)
    for part in parts:
        result.observations += erasure.delete_observations(db, part)
        erasure.forget_what_was_read(db, part)
    withdraw_unsupported(db, current_lessons(db, settings_store.load(db)))
    # A draft that has lost its evidence may still quote it.
    _delete_recommendations(db, lambda found: found.project is None and found.state == "superseded", result)
    undecided = ("pending", "superseded")
    _delete_recommendations(
        db, lambda found: found.project in parts and (scope != "observations" or found.state in undecided), result
    )
    for part in parts:
        if scope != "observations":
            erasure.delete_lessons(db, part)
            erasure.delete_rejection_markers(db, part)
        if scope == "project":
            erasure.delete_paths(db, part)
    evidence.drop_unsupported(db)
