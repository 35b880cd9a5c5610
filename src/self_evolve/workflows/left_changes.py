"""Finds the applied changes that stayed in a clone of their project when another clone took its place."""

from pathlib import Path

from self_evolve.control import moves, projects
from self_evolve.control.recognition import checkout_for, project_of
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.records import Recommendation
from self_evolve.store.database import Database, transaction
from self_evolve.store.moved_paths import bytes_of, move_change


def follow_left_changes(db: Database, *, undoing: bool = False) -> None:
    """Moves a change to the clone around the working directory, if that has it and its own folder is gone.

    For an Undo it is enough that its own file lacks it, as in a fresh clone at the old path. At other times that may
    only be another branch.
    """
    here = checkout_for(db, Path.cwd())
    project = project_of(db, here) if here and here.stamp else None
    if here is None or project is None or (project.root == str(here.root) and not undoing):
        return
    found = []
    for change in (one for one in recommendations.in_states(db, ["applied"]) if one.project == project.id):
        target = Path(change.target or "")
        old = moves.top_around(db, project, target)
        if old is None or old == here.root or not _is_in(change, here.root / target.relative_to(old)):
            continue
        if moves.has_left(db, project, target) or (undoing and not change.removes and not _is_in(change, target)):
            found.append((change.id, old))
    if found:
        with transaction(db):
            moves.record_sighting(db, projects.get(db, project.id), here)
            for change_id, old in found:
                move_change(db, change_id, old, here.root)


def _is_in(change: Recommendation, path: Path) -> bool:
    """Whether the file shows any of the change."""
    now = bytes_of(path)
    if change.removes or now is None:
        return change.removes and now is None
    before, after, lines = (set(data.splitlines()) for data in (change.original or b"", change.content, now))
    added = {line for line in after - before if line.strip() and not line.startswith(b"#")}
    return not added.isdisjoint(lines) if added else (before - after).isdisjoint(lines)
