"""Renders pending recommendations again, or withdraws them, when their files have changed."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec.structs import asdict, replace

from self_evolve.control import projects
from self_evolve.control import settings as settings_store
from self_evolve.errors import Problem
from self_evolve.library.library import Library
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.change import Change
from self_evolve.recommend.checks import ALREADY_WRITTEN, check
from self_evolve.recommend.edits import ExactBytes, ReplaceLines
from self_evolve.recommend.propose import rejection_key
from self_evolve.recommend.rebase import on_current_files
from self_evolve.recommend.records import Draft, Recommendation
from self_evolve.recommend.removal import reverse_change
from self_evolve.recommend.render import change_now
from self_evolve.recommend.support import supersede
from self_evolve.skills.lines import Lines
from self_evolve.skills.merge import Conflict, merge
from self_evolve.skills.reading import read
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
    if rebased := _rebased(db, recommendation, library):
        draft, change = rebased
        key = recommendation.rejection_key and rejection_key(draft, change, recommendation.project)
        with transaction(db):
            current = recommendations.find(db, recommendation.id)
            if current.version != recommendation.version:
                return current
            return recommendations.revise(db, current, draft=draft, rejection_key=key, **asdict(change))
    change = change_now(recommendation, library)
    roots = projects.roots(db)
    said = [found for found in check(recommendation.draft, change, library, roots) if found.code == ALREADY_WRITTEN]
    if change.is_based_like(recommendation.change) and not said:
        return recommendation
    fields: dict[str, Any] = asdict(change)
    if change.original == recommendation.original and recommendation.draft.author == "person":
        del fields["content"]  # Only the place has changed, so the person's own edit still fits.
    elif recommendation.hand_edit:
        fields |= _with_hand_edit(recommendation, change)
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


def _rebased(db: Database, pending: Recommendation, library: Library) -> tuple[Draft, Change] | None:
    """Returns the draft and its bytes on the changed files, if it cannot be rendered again but still fits.

    A queued Undo is worked out again after any edit. The others are kept only across an Apply or Undo, since a person's
    edit may have ended the reason for them.
    """
    draft = pending.draft
    with suppress(Conflict, Problem):
        changed = {one.path for one in pending.files if one.path and read(Path(one.path)) != one.original}
        if not changed or draft.file:
            return None
        if draft.reason.kind == "undo":
            applied = recommendations.in_states(db, ["applied"])
            undos = (reverse_change(one, applied) for one in applied if one.id in draft.ends)
            return next(((draft, one) for one in undos if one.original not in (None, one.content)), None)
        decided = recommendations.with_ids(db, [settings_store.load(db).unfinished_decision or ""])
        if changed.isdisjoint(file.path for one in decided for file in one.files):
            return None
        if draft.is_exact or draft.is_measured:
            return draft, on_current_files(pending)
        if draft.replaced and not _can_render(pending, library):
            exact = ExactBytes(draft.place, draft.lines, draft.replaced)
            return replace(draft, edits=(exact,)), on_current_files(pending)
    return None


def _can_render(pending: Recommendation, library: Library) -> bool:
    """Whether all the text that the draft replaces can still be found."""
    try:
        now = change_now(pending, library).original
    except Problem as problem:
        if problem.code != "CANNOT_EDIT":
            raise
        return False
    mend, lost = pending.draft.edit_of(ReplaceLines), {*Lines(pending.original).texts} - {*Lines(now).texts}
    return not mend or lost.isdisjoint(old for old, _ in mend.old_and_new)


def _with_hand_edit(pending: Recommendation, change: Change) -> dict[str, Any]:
    """Returns the fields that carry the person's edit over to the changed file, or that note its loss."""
    if pending.hand_edit == "held" and change.target == pending.target:
        with suppress(Conflict):
            content = merge(pending.original, pending.content, change.original)
            if content != change.original:
                return {"content": content}
    return {"hand_edit": "lost"}
