"""Applies and undoes a recommendation: commit the intent, write, commit the result, and settle by hash after a crash.

Callers hold the writer lock.
"""

from contextlib import suppress
from pathlib import Path

from self_evolve.apply import files, folders
from self_evolve.errors import Problem
from self_evolve.store import activity, holds, proofs, recommendations
from self_evolve.store.database import Database, transaction
from self_evolve.store.holds import Hold
from self_evolve.store.recommendations import FileChange, Recommendation


def intend_apply(db: Database, recommendation: Recommendation) -> Recommendation:
    """Goes in the transaction that checks the approval."""
    paths = [_target(recommendation), *map(Path, recommendation.links)]
    missing = dict.fromkeys(str(folder) for path in paths for folder in folders.missing_folders(path))
    return recommendations.revise(db, recommendation, state="applying", made_folders=tuple(missing))


def carry_out_apply(db: Database, intent: Recommendation) -> Recommendation:
    changes, all_written = _changes(intent), False
    try:
        folders.make_folders([Path(folder) for folder in intent.made_folders])
        for change in changes:
            if change.original is None:
                files.create(Path(change.path), change.content)
            else:
                files.replace(Path(change.path), files.digest(change.original), change.content)
        all_written = True
        for link in intent.links:
            folders.link_folder(Path(link), _target(intent).parent)
    except Problem:
        if all_written:
            _restore(changes[-1])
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
    for change in _changes(recommendation):
        if files.read(Path(change.path)) not in (change.content, change.original):
            raise _edited_since(db, recommendation, change)
    with transaction(db):
        intent = recommendations.revise(db, recommendation, state="undoing")
    try:
        for change in reversed(_changes(intent)):
            _restore(change)
    finally:
        settled = _settle(db, intent)
    return settled


def settle_interrupted(db: Database) -> None:
    for intent in recommendations.in_states(db, ["applying", "undoing"]):
        with suppress(Problem):
            for change in _changes(intent):
                files.sweep_temporaries(Path(change.path).parent)
        _settle(db, intent)


def _target(recommendation: Recommendation) -> Path:
    assert recommendation.target is not None
    return Path(recommendation.target)


def _changes(recommendation: Recommendation) -> list[FileChange]:
    """In the order of writing. The last is written last and restored first, so it tells the state of them all."""
    main = FileChange(str(_target(recommendation)), recommendation.original, recommendation.content)
    return [change for change in (*recommendation.companions, main) if change.content != change.original]


def _edited_since(db: Database, recommendation: Recommendation, change: FileChange) -> Problem:
    now = (change.path, files.read(Path(change.path)))
    applied = recommendations.in_states(db, ["applied"])
    later = [other.id for other in applied if any(now == (one.path, one.content) for one in _changes(other))]
    return Problem(
        "TARGET_CHANGED",
        f"{change.path} has changed since this was applied, and Undo would discard that. Nothing was written.",
        f"Undo the later change first: self-evolve undo {later[0]}"
        if later
        else f"Take the lines out by hand; `self-evolve review {recommendation.id}` shows them.",
    )


def _restore(change: FileChange) -> None:
    path, written = Path(change.path), files.digest(change.content)
    if files.read(path) == change.original:
        return
    if change.original is None:
        files.remove(path, written)
    else:
        files.replace(path, written, change.original)


def _settle(db: Database, intent: Recommendation) -> Recommendation:
    """The last file says how far the work got. The other files, the links and the folders follow it."""
    target, (*others, last) = _target(intent), _changes(intent)
    try:
        current = files.read(Path(last.path))
        in_place = current == last.content if intent.state == "applying" else current != last.original
    except Problem:
        in_place = intent.state == "undoing"
    for change in others if not in_place else ():
        with suppress(Problem):  # A file that was edited meanwhile stays as it is.
            _restore(change)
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
            proofs.drop_regression_cases(db, intent.id)
            if intent.lesson:
                holds.put(db, Hold(intent.lesson, "undone", "", 2 * intent.support))
        out_of_place = "pending" if intent.state == "applying" else "undone"
        return recommendations.revise(db, intent, state="applied" if in_place else out_of_place)
