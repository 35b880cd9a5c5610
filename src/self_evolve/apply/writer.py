"""Applies and undoes a recommendation: commit the intent, write, commit the result, and settle by hash after a crash.

Callers hold the writer lock.
"""

import time
from contextlib import suppress
from pathlib import Path

from self_evolve.apply import files, folders, records
from self_evolve.control import settings as settings_store
from self_evolve.errors import Problem
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.change import FileChange
from self_evolve.recommend.records import Recommendation
from self_evolve.skills.reading import digest, read
from self_evolve.store.database import Database, transaction


def intend_apply(db: Database, recommendation: Recommendation) -> Recommendation:
    """Stores the intent to apply. Call it in the transaction that checks the approval."""
    paths = [_target(recommendation), *map(Path, recommendation.links)]
    made = [str(folder) for path in paths for folder in folders.missing_folders(path)]
    if recommendation.removes:  # The folders that were made for the file go with it.
        made = [
            folder for one in recommendations.with_ids(db, recommendation.draft.ends) for folder in one.made_folders
        ]
    settings_store.change(db, unfinished_decision=recommendation.id)
    return recommendations.revise(db, recommendation, state="applying", made_folders=tuple(dict.fromkeys(made)))


def carry_out_apply(db: Database, intent: Recommendation) -> Recommendation:
    changes, all_written = _changes(intent), False
    try:
        folders.make_folders([Path(folder) for folder in intent.made_folders if not intent.removes])
        for change in changes:
            _write(Path(change.path), change.original, change.content)
        all_written = True
        for link in () if intent.removes else intent.links:
            folders.link_folder(Path(link), _target(intent).parent)
    except Problem:
        if all_written and changes:
            _restore(changes[-1])
        _settle(db, intent)
        raise
    return _settle(db, intent)


def undo(db: Database, recommendation: Recommendation) -> Recommendation:
    require_undoable(db, recommendation)
    with transaction(db):
        settings_store.change(db, unfinished_decision=recommendation.id)
        intent = recommendations.revise(db, recommendation, state="undoing")
    try:
        for change in reversed(_changes(intent)):
            _restore(change)
    finally:
        settled = _settle(db, intent)
    return settled


def require_undoable(db: Database, recommendation: Recommendation) -> None:
    made = [Path(folder) for folder in recommendation.made_folders]
    place = (made[0] if made else _target(recommendation).parent).parent
    if not place.is_dir():
        message = f"{place} is gone. If it was moved, the change is still in it."
        raise Problem(
            "PROJECT_MISSING",
            message,
            "Move the folder back and undo again, or take the change out by hand.",
            consequence="Nothing was changed.",
        )
    for change in _changes(recommendation):
        if read(Path(change.path)) not in (change.content, change.original):
            raise _edited_since(db, recommendation, change)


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
    """Returns the changes in writing order. The last is also restored first, so it shows the state of them all."""
    return [change for change in recommendation.files if change.content != change.original]


def _edited_since(db: Database, recommendation: Recommendation, change: FileChange) -> Problem:
    now = (change.path, read(Path(change.path)))
    applied = recommendations.in_states(db, ["applied"])
    later = [other.id for other in applied if any(now == (one.path, one.content) for one in _changes(other))]
    return Problem(
        "TARGET_CHANGED",
        f"{change.path} has changed since this was applied, and Undo would discard that.",
        f"Undo the later change first: self-evolve undo {later[0]}"
        if later
        else f"Take the lines out by hand; `self-evolve review {recommendation.id}` shows them.",
        consequence="Nothing was written.",
    )


def _write(path: Path, old: bytes | None, new: bytes | None) -> None:
    if new is None:
        files.remove(path, digest(old))
    elif old is None:
        folders.make_folders(folders.missing_folders(path))
        files.create(path, new)
    else:
        files.replace(path, digest(old), new)


def _restore(change: FileChange) -> None:
    if read(Path(change.path)) != change.original:
        _write(Path(change.path), change.content, change.original)


def _is_in_place(intent: Recommendation) -> bool:
    is_applying, changes = intent.state == "applying", _changes(intent)
    if not changes:  # It only adds links.
        folder = _target(intent).parent
        return is_applying and all(Path(link).resolve() == folder for link in intent.links)
    try:
        current = read(Path(changes[-1].path))
    except Problem:
        return not is_applying
    return current == changes[-1].content if is_applying else current != changes[-1].original


def _settle(db: Database, intent: Recommendation) -> Recommendation:
    """Settles an interrupted write by the last file's hash, and makes the other files, links and folders agree."""
    in_place = _is_in_place(intent)
    for change in _changes(intent)[:-1] if not in_place else ():
        with suppress(Problem):  # A file that was edited meanwhile stays as it is.
            _restore(change)
    for change in intent.files:
        _settle_links(change, wanted=in_place != (change.content is None))
    deleted = [Path(change.path) for change in intent.files if change.content is None]
    emptied = [path.parent for path in deleted if path.name == "SKILL.md"]
    made = [Path(folder) for folder in intent.made_folders]
    folders.remove_empty_folders([*(emptied if in_place else ()), *(made if in_place == intent.removes else ())])
    with transaction(db):
        if in_place and intent.state == "applying":
            return records.applied(db, intent, time.time())
        if not in_place and intent.state == "undoing":
            return records.undone(db, intent)
        return recommendations.revise(db, intent, state="applied" if in_place else "pending")


def _settle_links(change: FileChange, *, wanted: bool) -> None:
    folder = Path(change.path).parent
    for link in map(Path, change.links):
        with suppress(Problem):
            if not wanted:
                folders.unlink_folder(link, folder)
            elif not link.is_symlink():
                folders.make_folders(folders.missing_folders(link))
                folders.link_folder(link, folder)
