"""Changes that take something out again: an Undo that waits in the inbox, and the end of a learned skill."""

import time
from collections.abc import Sequence
from pathlib import Path

from self_evolve.apply import files
from self_evolve.control.limits import DAY
from self_evolve.recommend.change import LEARNED, Change
from self_evolve.skills.catalog import Skill
from self_evolve.store.recommendations import FileChange, Recommendation
from self_evolve.store.watched import WatchedSession

IDLE_DAYS = 30
IDLE_SESSIONS = 20


def reversal(change: Recommendation) -> Change:
    others = tuple(FileChange(one.path, one.content, one.original, one.links) for one in change.companions)
    removes = change.original is None
    return Change(change.target, change.content, change.original or b"", change.links * removes, others, removes)


def deletion(skill: Skill) -> FileChange:
    links = tuple(str(path.parent) for path in skill.listed_at if path.parent.is_symlink())
    return FileChange(str(skill.path), files.read(skill.path), None, links)


def stands_alone(skill: Skill) -> bool:
    """Deleting or renaming it would strand no other file."""
    return not skill.not_a_target and list(skill.path.parent.iterdir()) == [skill.path]


def made_a_skill(change: Recommendation) -> bool:
    renamed_theirs = change.companions and not change.draft.name.startswith(LEARNED)
    return change.draft.form == "skill" and change.original is None and not renamed_theirs


def changes_in(skill_path: Path, applied: Sequence[Recommendation]) -> tuple[str, ...]:
    return tuple(sorted(one.id for one in applied if one.target == str(skill_path) and not one.removes))


def idleness(sessions: Sequence[WatchedSession], applied: float) -> tuple[int, int] | None:
    """For how many days and sessions a skill has neither loaded nor been missed, if that is long enough to go by."""
    since = max([applied, *(one.at for one in sessions if one.loaded or one.incidents)])
    idle = {(one.project, one.session): one.at for one in sessions if one.at > since}
    days = int((max([time.time(), *idle.values()]) - since) / DAY)
    return (days, len(idle)) if days >= IDLE_DAYS and len(idle) >= IDLE_SESSIONS else None
