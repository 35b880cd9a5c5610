"""Applies and undoes a recommendation: commit the intent, write, commit the result, and settle by hash after a crash.

Callers hold the writer lock.
"""

from contextlib import suppress
from pathlib import Path

from self_evolve.apply import files, folders
from self_evolve.errors import Problem
from self_evolve.store import activity, holds, recommendations
from self_evolve.store.database import Database, transaction
from self_evolve.store.holds import Hold
from self_evolve.store.recommendations import Recommendation


def intend_apply(db: Database, recommendation: Recommendation) -> Recommendation:
    """Goes in the transaction that checks the approval."""
    paths = [_target(recommendation), *map(Path, recommendation.links)]
    missing = dict.fromkeys(str(folder) for path in paths for folder in folders.missing_folders(path))
    return recommendations.revise(db, recommendation, state="applying", made_folders=tuple(missing))


def carry_out_apply(db: Database, intent: Recommendation) -> Recommendation:
    target = _target(intent)
    written = False
    try:
        folders.make_folders([Path(folder) for folder in intent.made_folders])
        if intent.original is None:
            files.create(target, intent.content)
        else:
            files.replace(target, files.digest(intent.original), intent.content)
        written = True
        for link in intent.links:
            folders.link_folder(Path(link), target.parent)
    except Problem:
        if written:
            _restore(intent)
        _settle(db, intent)
        raise
    return _settle(db, intent)


def undo(db: Database, recommendation: Recommendation) -> Recommendation:
    made = [Path(folder) for folder in recommendation.made_folders]
    place = (made[0] if made else _target(recommendation).parent).parent
    if not place.is_dir():
        message = f"{place} is gone. If it was moved, the change is still in it. Nothing was changed."
        raise Problem(
            "PROJECT_MISSING", message, "Move the folder back and undo again, or take the change out by hand."
        )
    current = files.read(_target(recommendation))
    if current not in (recommendation.content, recommendation.original):
        later = [
            other.id
            for other in recommendations.in_states(db, ["applied"])
            if other.target == recommendation.target and other.content == current
        ]
        raise Problem(
            "TARGET_CHANGED",
            f"{recommendation.target} has changed since this was applied, and Undo would discard that. "
            "Nothing was written.",
            f"Undo the later change first: self-evolve undo {later[0]}"
            if later
            else f"Take the lines out by hand; `self-evolve review {recommendation.id}` shows them.",
        )
    with transaction(db):
        intent = recommendations.revise(db, recommendation, state="undoing")
    try:
        if current != recommendation.original:
            _restore(intent)
    finally:
        settled = _settle(db, intent)
    return settled


def settle_interrupted(db: Database) -> None:
    for intent in recommendations.in_states(db, ["applying", "undoing"]):
        with suppress(Problem):
            files.sweep_temporaries(_target(intent).parent)
        _settle(db, intent)


def _target(recommendation: Recommendation) -> Path:
    assert recommendation.target is not None
    return Path(recommendation.target)


def _restore(recommendation: Recommendation) -> None:
    target, written = _target(recommendation), files.digest(recommendation.content)
    if recommendation.original is None:
        files.remove(target, written)
    else:
        files.replace(target, written, recommendation.original)


def _settle(db: Database, intent: Recommendation) -> Recommendation:
    """The file says how far the work got. Links and folders follow it."""
    target = _target(intent)
    try:
        current = files.read(target)
        in_place = current == intent.content if intent.state == "applying" else current != intent.original
    except Problem:
        in_place = intent.state == "undoing"
    for link in map(Path, intent.links):
        with suppress(Problem):
            if not in_place:
                folders.unlink_folder(link, target.parent)
            elif not link.is_symlink():
                folders.link_folder(link, target.parent)
    if not in_place:
        folders.remove_empty_folders([Path(folder) for folder in intent.made_folders])
    with transaction(db):
        if in_place and intent.state == "applying":
            activity.record(db, "applied", f"Recommendation {intent.id} was applied.")
        elif not in_place and intent.state == "undoing":
            activity.record(db, "undone", f"Recommendation {intent.id} was undone.")
            holds.put(db, Hold(intent.lesson, "undone", "", 2 * intent.support))
        out_of_place = "pending" if intent.state == "applying" else "undone"
        return recommendations.revise(db, intent, state="applied" if in_place else out_of_place)
