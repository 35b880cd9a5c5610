"""Builds the changes that take something out: the reverse of an applied change, and the deletion of a skill."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from self_evolve.errors import Problem
from self_evolve.library.catalog import Skill
from self_evolve.library.coverage import line_saying
from self_evolve.recommend.change import LEARNED, Change, FileChange, text_of
from self_evolve.recommend.records import Recommendation
from self_evolve.skills import edit
from self_evolve.skills.document import parse
from self_evolve.skills.reading import read
from self_evolve.text.gist import gist


def reverse_change(change: Recommendation) -> Change:
    """Returns the change that takes an applied one back.

    If the file has been edited since, only the change's own list items are removed. Raises if that would not take back
    all of it.
    """
    if any(read(Path(one.path)) != one.content for one in change.files):
        now, draft = read(Path(change.target or "")) or b"", change.draft
        described = (
            change.original is not None and parse(change.original).description != parse(change.content).description
        )
        if change.companions or draft.replaced or described or (left := without_items(now, draft.lines)) == now:
            raise Problem("TARGET_CHANGED", f"{change.target} has been edited since.", "Take the change out by hand.")
        return Change(change.target, now, left)
    others = tuple(FileChange(one.path, one.content, one.original, one.links) for one in change.companions)
    removes = change.original is None
    return Change(change.target, change.content, change.original or b"", change.links * removes, others, removes)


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
