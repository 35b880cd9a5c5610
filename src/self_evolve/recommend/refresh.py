"""Renders pending recommendations again, or withdraws them, when their files have changed."""

from typing import Any

from msgspec.structs import asdict

from self_evolve.control import projects
from self_evolve.control import settings as settings_store
from self_evolve.errors import Problem
from self_evolve.library.library import Library
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.checks import ALREADY_WRITTEN, check
from self_evolve.recommend.records import Recommendation
from self_evolve.recommend.render import change_now
from self_evolve.recommend.support import supersede
from self_evolve.store.database import Database, transaction


def refresh_pending(db: Database) -> None:
    """Refreshes every pending recommendation, and withdraws those that no longer fit their file."""
    settings, libraries = settings_store.load(db), {}
    for recommendation in recommendations.in_states(db, ["pending"]):
        if recommendation.project not in libraries:
            libraries[recommendation.project] = Library(db, settings, recommendation.project)
        try:
            refresh(db, recommendation, libraries[recommendation.project])
        except Problem as problem:
            if problem.code in ("CANNOT_EDIT", "NOT_A_TARGET") and not recommendation.draft.is_measured:
                with transaction(db):
                    if recommendations.find(db, recommendation.id).version == recommendation.version:
                        supersede(db, recommendation, problem.message)


def refresh(db: Database, recommendation: Recommendation, library: Library) -> Recommendation:
    """Returns the recommendation, rendered again if its file has changed.

    Raises if it no longer fits. If it has a ledger's draft file, call `draft_files.sync_with_file` first.
    """
    if recommendation.state != "pending":
        return recommendation
    library.require_readable()
    change = change_now(recommendation, library)
    roots = projects.roots(db)
    said = [found for found in check(recommendation.draft, change, library, roots) if found.code == ALREADY_WRITTEN]
    if change.is_based_like(recommendation.change) and not said:
        return recommendation
    fields: dict[str, Any] = asdict(change)
    if change.original == recommendation.original and recommendation.draft.author == "person":
        del fields["content"]  # Only the place has changed, so the person's own edit still fits.
    elif recommendation.hand_edit:
        fields["hand_edit"] = "lost"
    with transaction(db):
        current = recommendations.find(db, recommendation.id)
        if current.version != recommendation.version:
            return current
        if recommendation.draft.is_exact:
            return supersede(db, current, "The file has changed since this was queued.")
        if recommendation.draft.is_measured:
            return supersede(
                db, current, "The skill has changed since this was measured. Run `self-evolve improve` again."
            )
        return supersede(db, current, said[0].message) if said else recommendations.revise(db, current, **fields)
