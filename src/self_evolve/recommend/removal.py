"""Builds the changes that take something out: the reverse of an applied change, and the deletion of a skill."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from self_evolve.errors import Problem
from self_evolve.library.catalog import Skill
from self_evolve.library.coverage import line_saying
from self_evolve.recommend.change import LEARNED, Change, FileChange, text_of
from self_evolve.recommend.records import Recommendation
from self_evolve.skills import edit
from self_evolve.skills.document import parse
from self_evolve.skills.merge import Conflict, added_lines, merge
from self_evolve.skills.reading import read
from self_evolve.text.gist import gist


def reverse_files(change: Recommendation, applied: Sequence[Recommendation]) -> list[FileChange]:
    """Returns what Undo makes of each of `change.files`, from its bytes now. Raises if that would discard an edit.

    A file that is as Apply left it gets its exact bytes back. From any other, only the change's own lines are taken.
    `applied` is every change that is in place.
    """
    others, found = [one for one in applied if one.id != change.id], []
    for file in change.files:
        now, shared = read(Path(file.path)), lines_written(file.path, others)
        try:
            if is_rename(change) and now not in (file.content, file.original):
                raise Conflict  # The edit would be left behind under the new name.
            left = taken_back(file, now, shared)
            if file.original is None and left:
                _require_a_successor(file, others, shared)
        except Conflict:
            raise _edited_since(change, file, now, others) from None
        stays = (file.original is None and left) or any(relies_on_link(other, change, file) for other in others)
        found.append(FileChange(file.path, now, left, () if stays else file.links))
    return found


def relies_on_link(other: Recommendation, change: Recommendation, file: FileChange) -> bool:
    """Whether another added rule reaches a host through the link that the change made to this instruction file."""
    same_file = [one for one in other.files if one.path == file.path and other.id != change.id]
    came_later = other.applied > change.applied or any(one.links == file.links for one in same_file)
    return bool(file.links and same_file) and other.draft.is_for_every_host and came_later


def reverse_change(change: Recommendation, applied: Sequence[Recommendation]) -> Change:
    """Returns an Undo as a change of its own, to be queued."""
    *others, target = reverse_files(change, applied)
    removes, companions = target.content is None, tuple(one for one in others if one.original != one.content)
    return Change(target.path, target.original, target.content or b"", target.links * removes, companions, removes)


def taken_back(file: FileChange, data: bytes | None, shared: Collection[str]) -> bytes | None:
    """Returns the data without that change. Raises `Conflict` if the change's own lines are not intact in it."""
    if data in (file.content, file.original):
        return file.original
    if file.content is None or (data is None and file.content != file.original):
        raise Conflict
    return merge(file.content, file.original, data, shared)


def lines_written(path: str, changes: Sequence[Recommendation]) -> set[str]:
    """Returns the lines that these changes put in the file. Unlike a person's, they may be merged word by word."""
    same_file = (one for change in changes for one in change.files if one.path == path)
    return {line for one in same_file for line in added_lines(one.original, one.content)}


def is_rename(change: Recommendation) -> bool:
    deletes_a_file = any(one.content is None for one in change.companions)
    return change.draft.form == "skill" and change.original is None and deletes_a_file


def _require_a_successor(created: FileChange, others: Sequence[Recommendation], shared: Collection[str]) -> None:
    """Raises `Conflict` if a file that other changes share cannot pass to the next, as it only changed the description.

    No later Undo would then delete the file.
    """
    later = [one for other in others for one in other.files if one.path == created.path]
    for one in later if len(later) > 1 else ():
        if one.original == created.content:
            taken_back(created, one.content, shared)


def _edited_since(
    change: Recommendation, file: FileChange, now: bytes | None, others: Sequence[Recommendation]
) -> Problem:
    shared = lines_written(file.path, others)

    def is_intact(data: bytes | None) -> bool:
        with suppress(Conflict):
            return data == file.content or (not is_rename(change) and taken_back(file, data, shared) != data)
        return False

    later = [
        other.id
        for other in sorted(others, key=lambda other: -other.applied)
        if any(one.path == file.path and is_intact(one.original) and not is_intact(one.content) for one in other.files)
    ]
    if now is None:
        cause = f"{file.path} has been deleted since this was applied."
    elif file.content is None or is_rename(change):
        cause = f"{file.path} has changed since this was applied, and Undo would discard that."
    else:
        cause = f"{file.path} has changed since this was applied: this change's own lines were edited or removed."
    return Problem(
        "TARGET_CHANGED",
        cause,
        f"Undo the later change first: self-evolve undo {later[0]}"
        if later
        else f"Take the lines out by hand; `self-evolve review {change.id}` shows them.",
        consequence="Nothing was written.",
    )


def without_items(content: bytes, rules: Sequence[str]) -> bytes:
    """Returns the content without the list items that say these rules. An item that says more stays."""
    for rule in rules:
        line = line_saying(parse(content).body or text_of(content), rule)
        listed = rf"[ \t]*(?:[-*+]|\d+[.)]) +{re.escape(line)}[ \t]*(?=\r?\n(?![ \t]+\S)|\Z)"
        # It goes with the line end before it. The first line of a file has none, and takes its own.
        pattern = rf"\r?\n{listed}|(?:\A|(?<=\A\ufeff)){listed}(?:\r?\n)?"
        if line and (item := re.search(pattern, text_of(content))) and len(gist(line).terms - gist(rule).terms) <= 1:
            with suppress(Problem):
                content = edit.replace_text(content, item[0], "")
    return content


def deletion(skill: Skill) -> FileChange:
    """Returns the change that deletes a skill's file and the links to its folder."""
    links = tuple(str(path.parent) for path in skill.listed_at if path.parent.is_symlink())
    return FileChange(str(skill.path), read(skill.path), None, links)


def can_be_removed(skill: Skill) -> bool:
    """Whether the skill may be changed and is the only file in its folder, so that removing it strands nothing."""
    return not skill.not_a_target and list(skill.path.parent.iterdir()) == [skill.path]


def created_a_skill(change: Recommendation) -> bool:
    """Whether the change created a skill. Renaming one of the person's own does not count."""
    renamed_theirs = change.companions and not change.draft.skill.startswith(LEARNED)
    return change.draft.form == "skill" and change.original is None and not renamed_theirs


def ids_of_changes_to(skill_path: Path, applied: Sequence[Recommendation]) -> tuple[str, ...]:
    return tuple(sorted(one.id for one in applied if one.target == str(skill_path) and not one.removes))
