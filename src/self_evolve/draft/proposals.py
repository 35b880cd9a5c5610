"""Checks what the drafter proposed for one lesson, and makes a draft of it. The model never names a path."""

import re
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from self_evolve.draft.brief import Brief, Setting, line_of
from self_evolve.draft.own_words import name_and_description, skill_name
from self_evolve.errors import Problem
from self_evolve.recommend.records import Draft
from self_evolve.text import shell

_MOST_LINES = 12
_LIST_MARKER = re.compile(r"^\s*(?:[-*+]|\d+\.)\s+")
_COMMAND = re.compile(r"`([a-z][\w./-]* [^`]+)`")


class Proposal(Struct, frozen=True, omit_defaults=True):
    lesson: str
    action: Literal["none", "written", "instruction", "mend", "new-skill", "edit-skill"]
    title: str | None = None
    skill: str | None = None
    description: str | None = None
    lines: list[str] | None = None
    heading: str | None = None
    replaces: str | None = None
    add_to_description: str | None = None
    ordered: bool | None = None
    personal: bool | None = None
    quote: str | None = None
    why: str | None = None


def as_draft(proposal: Proposal, brief: Brief, setting: Setting) -> Draft:
    """Raises, with a message for the drafter, if the proposal cannot be used."""
    lines = tuple(filter(None, (line_of(_LIST_MARKER.sub("", line), 900) for line in proposal.lines or [])))
    triggers = line_of(proposal.add_to_description, 400)
    if brief.repair is None:
        draft = _placed(_worded(proposal, lines, brief), proposal, brief, setting)
    elif brief.repair.replaces and lines:
        draft = replace(brief.repair, author="model", lines=lines)
    elif triggers and not brief.repair.replaces:
        draft = replace(brief.repair, author="model", triggers=triggers)
    else:
        raise fault(f"The diagnosis calls for {'lines' if brief.repair.replaces else 'add_to_description'}.")
    _require_sound(draft, brief, setting)
    return draft


def fault(message: str) -> Problem:
    return Problem("CHECK_FAILED", message, "Draft it again.")


def _worded(proposal: Proposal, lines: tuple[str, ...], brief: Brief) -> Draft:
    lesson = brief.lesson
    name, description = name_and_description(lesson)
    return Draft(
        title=(line_of(proposal.title, 160) if lesson.project else "") or lesson.title,
        form=brief.form or ("instruction" if proposal.action in ("instruction", "mend") else "skill"),
        name=skill_name(proposal.skill) if proposal.skill else name,
        description=line_of(proposal.description, 600) or description,
        lines=lines,
        author="model",
        why=brief.keepable(proposal.why),
        ordered=bool(proposal.ordered),
    )


def _placed(draft: Draft, proposal: Proposal, brief: Brief, setting: Setting) -> Draft:
    library = setting.library
    heading = line_of((proposal.heading or "").lstrip("# "), 80) or None
    replaces = _LIST_MARKER.sub("", proposal.replaces or "").strip()
    if draft.form == "instruction" and proposal.action == "mend":
        if not replaces:
            raise fault('A mend needs "replaces".')
        found = f"{library.instruction_file_saying(replaces).name} has a line on this"
        if brief.lesson.kind == "failure":
            return replace(draft, replaces=replaces, cause="wrong", diagnosis=f"{found}, and the failure came anyway.")
        return replace(draft, replaces=replaces, cause="ignored", diagnosis=f"{found}, which leaves something out.")
    if draft.form == "instruction":
        personal = bool(proposal.personal and brief.lesson.project)
        heading = heading or library.heading_for(" ".join(draft.lines), personal=personal)
        return replace(draft, heading=heading, personal=personal)
    edited = library.own_skill(proposal.skill or "")
    if edited and library.takes_lessons(edited):
        triggers = line_of(proposal.add_to_description, 400)
        return replace(draft, name=edited.name, existing=True, heading=heading, replaces=replaces, triggers=triggers)
    if shared := next((one for one in setting.pending if one.form == "skill" and one.name == draft.name), None):
        return replace(draft, description=shared.description)
    if proposal.action == "edit-skill":
        raise fault("It names no skill that may be edited.")
    return draft


def _require_sound(draft: Draft, brief: Brief, setting: Setting) -> None:
    if brief.lesson.kind == "missed-skill" and (draft.name != brief.lesson.members[0].subject or not draft.triggers):
        raise fault("A missed skill needs add_to_description, for that skill.")
    if len(draft.lines) > _MOST_LINES or not (draft.lines or (draft.triggers and not draft.replaces)):
        raise fault(f"It needs from 1 to {_MOST_LINES} lines.")
    # The lines of output are left out: they are no source of advice.
    said = " ".join([draft.replaces, *(text for one in brief.evidence for text in (one.excerpt, *one.commands))])
    written = " ".join([*draft.lines, draft.description, draft.triggers])
    if any(url.rstrip(".,;") not in said for url in re.findall(r"https?://[^\s`)\]>\"']+", written)):
        raise fault("It has a URL that is not in the evidence.")
    known = " ".join([said, *setting.library.instructions.values()])
    for command in _COMMAND.findall(written) if brief.lesson.kind == "failure" else ():
        if shell.head(command) not in known:
            raise fault(f"It advises `{shell.head(command)}`, which the agent did not run.")
