"""Turns edits into the exact bytes that they would produce in the files as they are now. Writes nothing."""

import os
import re
from collections.abc import Sequence
from functools import reduce
from itertools import count
from pathlib import Path
from typing import assert_never

from msgspec.structs import replace

from self_evolve.errors import Problem
from self_evolve.library.catalog import Skill
from self_evolve.library.every_host import Placement
from self_evolve.library.instructions import heading_for, with_rules
from self_evolve.library.library import Library
from self_evolve.recommend.change import LEARNED, Change, FileChange, added_text, text_of
from self_evolve.recommend.edits import (
    AddGuard,
    AddLines,
    Edit,
    ExactBytes,
    ExtendDescription,
    GuardFile,
    InstructionFile,
    Lines,
    MeasuredBytes,
    NewSkill,
    PromoteDraft,
    RemoveGuard,
    ReplaceLines,
    ReplaceText,
    SkillNamed,
    lines_of,
    replaced_by,
)
from self_evolve.recommend.guard_edits import render_guard
from self_evolve.recommend.records import Recommendation
from self_evolve.skills import edit
from self_evolve.skills.checks import quote_imports
from self_evolve.skills.reading import digest, read
from self_evolve.text.details import project_detail

PROMOTED_SKILLS_FOLDER = Path(".github", "skills")


def render(edits: Sequence[Edit], library: Library) -> Change:
    """Returns the bytes that these edits would produce. Raises if they no longer fit their file."""
    first = edits[0]
    match first.place:
        case InstructionFile(personal, True):
            return _in_every_hosts_file(placement_of(lines_of(first)[0], library, personal=personal))
        case InstructionFile(personal):
            change = _in_instruction_file(edits, library, personal=personal)
            if personal and library.reach_of(change.target) == "global":
                _require_no_project_detail(change, library)
            return change
        case GuardFile():
            return render_guard(first, library)
        case SkillNamed(name):
            skill = library.own_skill(name)
            if skill and not skill.not_a_target:
                original = read(skill.path) or b""
                return Change(str(skill.path), original, reduce(_apply_edit, edits, original))
            if isinstance(first, NewSkill):
                return _new_skill(first, library)
            raise _not_a_target(name, skill)


def change_now(recommendation: Recommendation, library: Library) -> Change:
    """Returns what the recommendation would write on the files as they are now."""
    match recommendation.draft.edits[0]:
        case ExactBytes():
            return _exact_change_now(recommendation.change, library)
        case PromoteDraft(place, file):
            if digest(read(Path(file.path))) != file.hash:
                message, again = (
                    f"{file.path} has changed since it was shown.",
                    f"self-evolve review {recommendation.id}",
                )
                raise Problem("TARGET_CHANGED", message, again, consequence="Nothing was written.")
            return promotion(place.name, recommendation.content, library)
        case MeasuredBytes(place):
            skill = library.skill_at(Path(recommendation.target or ""))
            if skill is None or skill.not_a_target:
                raise _not_a_target(place.name, skill)
            return _with_current_originals(recommendation.change)
        case _:
            return render(recommendation.draft.edits, library)


def promotion(name: str, content: bytes, library: Library) -> Change:
    """Returns the change that makes a skill of a draft file, where oh-my-copilot's users put theirs."""
    folder, links = library.place_for(name, PROMOTED_SKILLS_FOLDER)
    assert folder is not None
    free = (link for link in links if library.knows_hosts and not os.path.lexists(link))
    return Change(str(folder / "SKILL.md"), None, content, tuple(map(str, free)))


def placement_of(rule: str, library: Library, *, personal: bool) -> Placement:
    """Returns where the rule goes to reach every host. Each file has it under the heading that fits there."""

    def add(data: bytes) -> bytes:
        return with_rules(data, _quoted((rule,)), heading_for(text_of(data), rule))

    is_general = not (personal and project_detail(rule, library.project_roots()))
    return library.every_host.place(rule, add, personal=personal, user_level=is_general)


def _in_every_hosts_file(placement: Placement) -> Change:
    additions = sorted(placement.additions, key=lambda one: (not one.link, one.original is None))
    first, *others = (
        FileChange(str(path), one.original, one.content, (str(one.link),) if one.link and not number else ())
        for one in additions
        for number, path in enumerate(one.paths)
    )
    return Change(first.path, first.original, first.content or b"", first.links, tuple(others))


def _apply_edit(data: bytes, step: Edit) -> bytes:
    match step:
        case AddLines(InstructionFile(), lines, heading, numbered):
            return with_rules(data, _quoted(lines), heading, ordered=numbered)
        case AddLines(_, lines, heading):
            return edit.add_bullets(data, _quoted(lines), heading)
        case NewSkill(_, _, lines):
            return edit.add_bullets(data, _quoted(lines), None)
        case ReplaceText(_, old, new):
            return edit.replace_text(data, old, quote_imports(new))
        case ReplaceLines(_, old_and_new):
            if (mended := edit.replace_lines(data, dict(old_and_new))) == data:
                raise Problem("CANNOT_EDIT", "The lines to mend have changed.", "Draft it again.")
            return mended
        case ExtendDescription(_, sentence):
            return edit.extend_description(data, quote_imports(sentence))
        case PromoteDraft() | ExactBytes() | MeasuredBytes() | AddGuard() | RemoveGuard():
            raise ValueError("This kind of edit comes with its bytes.")
        case _:
            assert_never(step)


def _quoted(lines: Lines) -> Lines:
    """Puts @file in a code span. People write it to point at a file, but here it would import that file."""
    return tuple(map(quote_imports, lines))


def _in_instruction_file(edits: Sequence[Edit], library: Library, *, personal: bool) -> Change:
    """Renders the edits in an instruction file: the one that has the text to replace, or else the best with room."""
    if not (old := replaced_by(edits[0])):
        path, before, after = library.added_to_instructions(
            lambda data: reduce(_apply_edit, edits, data), personal=personal
        )
        return Change(str(path), before, after)
    path = library.instruction_file_saying(old, personal=personal)
    original = read(path) or b""
    content = reduce(_apply_edit, edits, original)
    library.targets.require_within_limits(path, original, content, mends=True)
    return Change(str(path), original, content)


def _require_no_project_detail(change: Change, library: Library) -> None:
    if detail := project_detail(added_text(change), library.project_roots()):
        message = f"This habit would go in {change.target}, which is read in all your projects, and it names {detail}."
        raise Problem("CHECK_FAILED", message, 'Word it without that: self-evolve draft LESSON --rule "…"')


def _new_skill(new: NewSkill, library: Library) -> Change:
    lines, description = _quoted(new.lines), quote_imports(new.description)
    taken = {skill.name for skill in library.skills}
    for number in count(1):
        name = new.place.name if number == 1 else f"{new.place.name}-{number}"
        folder, links = library.place_for(name)
        if name not in taken and not any(map(os.path.lexists, [*links, *([folder / "SKILL.md"] if folder else [])])):
            break
    markers = (f"{n}." if new.numbered else "-" for n in count(1))
    items = "".join(f"{marker} {line}\n" for line, marker in zip(lines, markers, strict=False))
    spelled = {word.lower(): word for word in re.findall(r"(?<=[\w,] )[A-Z]\w+", description)}
    spelled |= {f"{name}s": f"{word}s" for name, word in spelled.items()}
    heading = " ".join(spelled.get(word, word) for word in new.place.name.removeprefix(LEARNED).split("-"))
    heading = heading[:1].upper() + heading[1:]
    content = edit.new_skill(name, description, f"# {heading}\n\n{items}")
    return Change(str(Path(folder, "SKILL.md")) if folder else None, None, content, tuple(map(str, links)))


def _with_current_originals(change: Change) -> Change:
    found = tuple(replace(one, original=read(Path(one.path))) for one in change.companions)
    return replace(change, original=read(Path(change.target or "")), companions=found)


def _exact_change_now(change: Change, library: Library) -> Change:
    for path in change.paths:
        library.require_writable(path)
    free = tuple(link for link in change.links if change.removes or not os.path.lexists(link))
    return replace(_with_current_originals(change), links=free)


def _not_a_target(name: str, skill: Skill | None) -> Problem:
    reason = skill.not_a_target if skill else "It is no longer there."
    return Problem("NOT_A_TARGET", f"The {name} skill cannot be changed. {reason}", "self-evolve catalog")
