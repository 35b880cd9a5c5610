"""Applies and undoes a recommendation: commit the intent, write, commit the result, and settle by hash after a crash.

Callers hold the writer lock.
"""

import os
import time
from contextlib import suppress
from pathlib import Path

from self_evolve.apply import files, folders, records
from self_evolve.control import settings as settings_store
from self_evolve.errors import Problem
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.change import FileChange
from self_evolve.recommend.records import Recommendation
from self_evolve.recommend.removal import lines_written, relies_on_link, reverse_files, taken_back
from self_evolve.skills.lines import Lines
from self_evolve.skills.merge import Conflict, added_lines
from self_evolve.skills.reading import digest, read
from self_evolve.store.database import Database, transaction


def intend_apply(db: Database, recommendation: Recommendation) -> Recommendation:
    """Stores the intent to apply. Call it in the transaction that checks the approval."""
    paths = [_target(recommendation), *map(Path, recommendation.change.paths)]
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
            folders.make_link(Path(link), intent.files[-1].linked)
    except Problem:
        if all_written and changes:
            _restore(changes[-1])
        _settle(db, intent)
        raise
    return _settle(db, intent)


def undo(db: Database, recommendation: Recommendation, backwards: list[FileChange]) -> Recommendation:
    """Writes what `plan_undo` returned. If a write fails, the files that were written get their bytes back."""
    with transaction(db):
        hashes = {recommendation.id: tuple((digest(one.original), digest(one.content)) for one in backwards)}
        settings_store.change(
            db, unfinished_decision=recommendation.id, undo_hashes=settings_store.load(db).undo_hashes | hashes
        )
        intent = recommendations.revise(db, recommendation, state="undoing")
    written: list[FileChange] = []
    try:
        for change in reversed(backwards):
            if change.original != change.content:
                _write(Path(change.path), change.original, change.content)
                written.append(change)
    except Problem:
        with suppress(Problem):
            for change in reversed(written):
                _restore(change)
        _settle(db, intent)
        raise
    return _settle(db, intent)


def plan_undo(db: Database, recommendation: Recommendation) -> list[FileChange]:
    """Returns what Undo makes of each file. Raises if it cannot be done."""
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
    return reverse_files(recommendation, recommendations.in_states(db, ["applied"]))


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


def is_written(intent: Recommendation) -> bool:
    """Whether an Apply has got far enough to count as made."""
    changes = _changes(intent)
    if not changes:  # It only adds links.
        return all(Path(link).resolve() == intent.files[-1].linked for link in intent.links)
    with suppress(Problem):
        return read(Path(changes[-1].path)) == changes[-1].content
    return False


def _undo_steps(db: Database, intent: Recommendation) -> list[tuple[FileChange, str, str]]:
    """Returns each file that an Undo changes, in writing order, with its hashes before and after."""
    exact = [(digest(one.content), digest(one.original)) for one in intent.files]  # Earlier releases stored none.
    hashes = settings_store.load(db).undo_hashes.get(intent.id, exact)
    return [(one, old, new) for one, (old, new) in zip(intent.files, hashes, strict=True) if old != new][::-1]


def _is_taken_back(db: Database, intent: Recommendation) -> bool:
    """Whether an Undo has written its first file. If that was edited after a crash, the change's own lines tell."""
    for file, before, after in _undo_steps(db, intent)[:1]:
        try:
            now = read(Path(file.path))
        except Problem:
            return False
        if digest(now) in (before, after):
            return digest(now) == after
        own = added_lines(file.original, file.content) - {text for text in Lines(file.content).texts if text[:1] == "#"}
        return bool(own) and own.isdisjoint(Lines(now).texts)
    return True


def _finish_undo(db: Database, intent: Recommendation) -> bool:
    """Takes the change out of the files that an Undo has not reached. Returns False if one cannot be written yet."""
    for file, before, _ in _undo_steps(db, intent)[1:]:
        try:
            if digest(now := read(Path(file.path))) == before:  # A file that was edited meanwhile stays as it is.
                shared = lines_written(file.path, recommendations.in_states(db, ["applied"]))
                _write(Path(file.path), now, taken_back(file, now, shared))
        except Conflict:
            continue
        except Problem as problem:
            if problem.code == "WRITE_FAILED":
                return False
    return True


def _settle(db: Database, intent: Recommendation) -> Recommendation:
    """Settles an interrupted write by the last file's hash, and makes the other files, links and folders agree."""
    is_undoing = intent.state == "undoing"
    in_place = not _is_taken_back(db, intent) if is_undoing else is_written(intent)
    if is_undoing and not in_place and not _finish_undo(db, intent):
        return intent
    for change in _changes(intent)[:-1] if not (in_place or is_undoing) else ():
        with suppress(Problem):  # A file that was edited meanwhile stays as it is.
            _restore(change)
    for change in intent.files:
        stays = is_undoing and change.original is None and os.path.lexists(change.path)  # It has gained other lines.
        others = recommendations.in_states(db, ["applied"]) if is_undoing and change.links else []
        stays = stays or any(relies_on_link(other, intent, change) for other in others)
        _settle_links(change, wanted=stays or in_place != (change.content is None))
    deleted = [Path(change.path) for change in intent.files if change.content is None]
    emptied = [path.parent for path in deleted if path.name == "SKILL.md"]
    made = [Path(folder) for folder in intent.made_folders]
    folders.remove_empty_folders([*(emptied if in_place else ()), *(made if in_place == intent.removes else ())])
    with transaction(db):
        if is_undoing:
            hashes = settings_store.load(db).undo_hashes
            settings_store.change(db, undo_hashes={name: hashes[name] for name in hashes.keys() - {intent.id}})
        if in_place and intent.state == "applying":
            return records.applied(db, intent, time.time())
        if not in_place and is_undoing:
            return records.undone(db, intent)
        return recommendations.revise(db, intent, state="applied" if in_place else "pending")


def _settle_links(change: FileChange, *, wanted: bool) -> None:
    for link in map(Path, change.links):
        with suppress(Problem):
            if not wanted:
                folders.remove_link(link, change.linked)
            elif not link.is_symlink():
                folders.make_folders(folders.missing_folders(link))
                folders.make_link(link, change.linked)
