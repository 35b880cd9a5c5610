"""Builds the repair for each cause of a failing rule."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from self_evolve.draft.diagnosis import Diagnosis
from self_evolve.draft.failing_rule import FailingRule
from self_evolve.draft.own_words import description_draft, example_sentence, keywords_of, skill_name
from self_evolve.errors import Problem
from self_evolve.library.catalog import Skill
from self_evolve.library.coverage import says
from self_evolve.library.instructions import heading_for, with_rules
from self_evolve.library.library import Library
from self_evolve.recommend.change import LEARNED, Change, FileChange, text_of
from self_evolve.recommend.edits import (
    AddLines,
    Edit,
    ExactBytes,
    ExtendDescription,
    InstructionFile,
    ReplaceText,
    SkillNamed,
)
from self_evolve.recommend.records import Draft, Reason
from self_evolve.recommend.removal import can_be_removed, deletion, ids_of_changes_to, without_items
from self_evolve.recommend.render import render
from self_evolve.skills import edit
from self_evolve.skills.checks import quote_imports
from self_evolve.skills.document import parse
from self_evolve.skills.outline import paragraphs
from self_evolve.skills.reading import read
from self_evolve.text.gist import gist
from self_evolve.text.terms import terms
from self_evolve.text.topics import EVERY_TASK, topic_of

NO_REMEDY = "NO_REMEDY"
_IMPORTANT = "**Important:**"
_MOST_NEW_NAME_WORDS = 3
_LONGEST_RULE = 400


class Remedy(Struct, frozen=True):
    """A repair's draft, with its bytes if they are already fixed."""

    draft: Draft
    change: Change | None = None
    """The bytes of an exact draft. Any other draft is rendered later, and may be reworded first."""


def remedy_for(failing: FailingRule, *, has_model: bool) -> Remedy:
    """Returns the repair for the diagnosis.

    Raises NO_REMEDY if only the person can mend it. With `has_model`, the words may be a placeholder for the model to
    replace.
    """
    diagnosis, skill = failing.diagnosis, failing.diagnosis.skill
    if not (failing.library.owns(diagnosis.path) or failing.is_personal):
        raise _no_remedy(diagnosis, "It is a global file, and this lesson is one project's.")
    if diagnosis.cause == "hidden":
        return _unhide_skill(failing) if skill else _copy_for_host(failing)
    if skill and skill.not_a_target:
        raise _no_remedy(diagnosis, skill.not_a_target)
    if diagnosis.cause == "ignored":
        return _stress_rule(failing)
    assert skill is not None
    is_rule = failing.lesson.kind in ("correction", "failure")
    if (
        diagnosis.cause == "not-loaded"
        and is_rule
        and any(one.draft.reason.cause == "not-loaded" for one in failing.tried)
    ):
        sentence = f"{diagnosis.sentence} It has been repaired for that before. {EVERY_TASK}"
        return move_to_instructions(
            replace(failing, diagnosis=replace(diagnosis, cause="every-task", sentence=sentence))
        )
    if diagnosis.cause == "not-loaded":
        if diagnosis.names_only and (found := _rename_skill(failing, skill)):
            return found
        sentence = _description_sentence(failing, skill) or ("Also." if has_model else "")
        if sentence and not (diagnosis.names_only and is_rule):
            return _extend_description(failing, skill, sentence)
        if not is_rule:
            reword = f'Word it yourself: self-evolve draft {failing.lesson.id} --rule "Also use when …"'
            raise _no_remedy(diagnosis, "No request is short and general enough for its description.", reword)
    return move_to_instructions(failing)


def move_to_instructions(failing: FailingRule, words: str = "") -> Remedy:
    """Returns the repair that moves the rule to the instruction file of every host in use.

    A skill that is left empty is deleted.
    """
    skill, rule = failing.diagnosis.skill, words or " ".join(failing.lines)
    library = failing.library
    draft = _draft(failing, f"Move to the instruction file: {failing.lesson.title}", ExactBytes(InstructionFile()))
    change = render([AddLines(InstructionFile(), (rule,), library.heading_for(rule))], library)
    for host in library.hosts if skill else ():
        if host not in library.hosts_reading_any(change.paths):
            change = replace(change, companions=(*change.companions, _add_rule_for_host(host, rule, library)))
    if skill and not skill.not_a_target and (left := _without_rule(skill, failing.lines)):
        change = replace(change, companions=(*change.companions, left))
        draft = replace(draft, ends=ids_of_changes_to(skill.path, failing.tried))
    return Remedy(draft, change)


def repair_in_own_words(failing: FailingRule, words: str) -> Remedy:
    """Returns a repair in the person's words: a description's sentence if the skill does not load, else the rule."""
    diagnosis = failing.diagnosis
    if diagnosis.cause == "not-loaded" and diagnosis.skill:
        remedy = _extend_description(failing, diagnosis.skill, words)
    elif diagnosis.cause == "every-task":
        remedy = move_to_instructions(failing, words)
    else:
        remedy = _replace_rule(failing, _ignored_line(failing), words)
    return replace(remedy, draft=replace(remedy.draft, author="person"))


def _draft(failing: FailingRule, title: str, edit: Edit, ends: tuple[str, ...] = ()) -> Draft:
    reason = Reason("repair", cause=failing.diagnosis.cause, diagnosis=failing.diagnosis.sentence)
    return Draft(title, "offline", (edit,), reason, ends=ends)


def _no_remedy(diagnosis: Diagnosis, obstacle: str, next_step: str = "") -> Problem:
    return Problem(
        NO_REMEDY, f"{diagnosis.sentence} {obstacle}".strip(), next_step or f"Edit {diagnosis.path} by hand."
    )


def _unhide_skill(failing: FailingRule) -> Remedy:
    hidden, skill = failing.diagnosis.hidden, failing.diagnosis.skill
    assert hidden is not None
    assert skill is not None
    if hidden.repair is None:
        raise _no_remedy(failing.diagnosis, hidden.next_step, "self-evolve doctor")
    return Remedy(
        _draft(failing, f"Let the host see the {skill.name} skill.", ExactBytes(SkillNamed(skill.name))), hidden.repair
    )


def _copy_for_host(failing: FailingRule) -> Remedy:
    personal = failing.is_personal
    file = _add_rule_for_host(failing.diagnosis.host, " ".join(failing.lines), failing.library, personal=personal)
    draft = _draft(
        failing, f"Add to {Path(file.path).name}: {failing.lesson.title}", ExactBytes(InstructionFile(personal))
    )
    return Remedy(draft, Change(file.path, file.original, file.content or b""))


def _add_rule_for_host(host: str, rule: str, library: Library, *, personal: bool = False) -> FileChange:
    path, original, content = library.added_to_instructions(
        lambda data: with_rules(data, [quote_imports(rule)], heading_for(text_of(data), rule)), host, personal=personal
    )
    return FileChange(str(path), original, content)


def _stress_rule(failing: FailingRule) -> Remedy:
    """Returns the repair that marks an ignored line as important, and adds the person's own ban if it lacks one."""
    line, rule = _ignored_line(failing), failing.lines[0]
    if line.startswith(_IMPORTANT) or any(one.draft.reason.cause == "ignored" for one in failing.tried):
        raise _no_remedy(failing.diagnosis, "It has been sharpened before. A hook or a linter could enforce it.")
    adds_ban = gist(rule).unwanted and not gist(line).unwanted
    added = " ".join([*([rule] if adds_ban else []), "This overrides your usual way of working, so check it first."])
    said = as_one_sentence(line)
    if said.endswith(":"):  # It leads into what follows.
        return _replace_rule(failing, line, f"{_IMPORTANT} {added} {said}")
    return _replace_rule(failing, line, f"{_IMPORTANT} {said} {added}")


def as_one_sentence(text: str) -> str:
    """Returns the text on one line and with a closing mark, so that another sentence can follow."""
    said = re.sub(r"\s*\n[\s>]*", " ", text)
    return said if said.endswith((".", "!", "。", ":")) else f"{said}."


def rule_as_written(failing: FailingRule) -> str:
    """Returns the paragraph or list item that new words would replace, or else the rule."""
    try:
        return _ignored_line(failing)
    except Problem as problem:
        if problem.code != NO_REMEDY:
            raise
        return failing.lines[0]


def _ignored_line(failing: FailingRule) -> str:
    diagnosis = failing.diagnosis
    text = diagnosis.skill.body if diagnosis.skill else text_of(read(diagnosis.path))
    found = (one for one in paragraphs(text) if len(one) <= _LONGEST_RULE and says(one, failing.lines[0]))
    if not (line := next(found, "")):
        raise _no_remedy(diagnosis, "It is in no short paragraph or list item of its own, which may be why.")
    return line


def _replace_rule(failing: FailingRule, line: str, words: str) -> Remedy:
    title = f"Sharpen a rule: {failing.lesson.title}"
    skill = failing.diagnosis.skill
    place = SkillNamed(skill.name) if skill else InstructionFile(failing.is_personal)
    return Remedy(_draft(failing, title, ReplaceText(place, line, words)))


def _extend_description(failing: FailingRule, skill: Skill, sentence: str) -> Remedy:
    title = f"Make the {skill.name} skill load: {failing.lesson.title}"
    if failing.lesson.kind == "missed-skill":
        title = description_draft(failing.lesson, sentence).title
    return Remedy(_draft(failing, title, ExtendDescription(SkillNamed(skill.name), sentence)))


def _description_sentence(failing: FailingRule, skill: Skill) -> str:
    topic = topic_of(failing.lesson.title) if failing.lesson.kind != "missed-skill" else None
    said = " ".join(skill.description.split()).casefold()
    new = {
        key: [one for one in asked if one.rstrip(".").casefold() not in said] for key, asked in failing.requests.items()
    }
    parts = [f"Also use when {topic.occasion}."] if topic and topic.occasion.casefold() not in said else []
    parts += filter(None, [example_sentence(new, failing.lesson, failing.project_roots)])
    return " ".join(parts)


def _rename_skill(failing: FailingRule, skill: Skill) -> Remedy | None:
    """Returns the repair that adds the words that the requests share to the skill's name.

    Returns None for a skill that has other files, or other lessons' changes.
    """
    asked = Counter(word for own in failing.requests.values() for request in own for word in keywords_of(request))
    topic = topic_of(failing.lesson.title) if failing.lesson.kind != "missed-skill" else None
    # One project's requests may not name a global skill.
    shared = [word for word, times in asked.most_common() if times > 1 and failing.lesson.project]
    own_words = keywords_of(failing.lesson.title) if failing.lesson.kind != "missed-skill" else []
    words = [*(topic.name.split("-") if topic else ()), *shared, *own_words]
    new: list[str] = []
    for word in words:
        new += [] if set(terms(word)) <= set(terms(" ".join([skill.name, *new]))) else [word]
    ends = ids_of_changes_to(skill.path, failing.tried)
    if not new or not can_be_removed(skill) or ends != ids_of_changes_to(skill.path, failing.applied):
        return None
    name = skill_name(" ".join([skill.name, *new[:_MOST_NEW_NAME_WORDS]]))
    name = name if skill.name.startswith(LEARNED) else name.removeprefix(LEARNED)
    old, folder = deletion(skill), skill.path.parent.with_name(name)
    links = tuple(str(Path(link).with_name(name)) for link in old.links)
    if any(map(os.path.lexists, [str(folder), *links])):
        return None
    change = Change(str(folder / skill.path.name), None, edit.set_name(old.original or b"", name), links, (old,))
    title = f"Rename the {skill.name} skill to {name}, so that its name says when to load it."
    return Remedy(_draft(failing, title, ExactBytes(SkillNamed(name)), ends), change)


def _without_rule(skill: Skill, rules: Sequence[str]) -> FileChange | None:
    original = read(skill.path) or b""
    content = without_items(original, rules)
    is_empty = all(line.startswith("#") for line in parse(content).body.split("\n") if line.strip())
    if is_empty and can_be_removed(skill):
        return deletion(skill)
    return FileChange(str(skill.path), original, content) if content != original else None
