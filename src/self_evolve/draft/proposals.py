"""Checks what the drafter proposed for one lesson, and makes a draft of it. The model never names a path."""

import re
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from self_evolve.draft.brief import Brief, DraftContext, scrubbed_line
from self_evolve.draft.offline import has_a_personal_place
from self_evolve.draft.own_words import name_and_description, skill_name
from self_evolve.errors import Problem
from self_evolve.recommend.edits import (
    AddLines,
    Edit,
    ExtendDescription,
    InstructionFile,
    Lines,
    NewSkill,
    ReplaceText,
    SkillNamed,
)
from self_evolve.recommend.records import Draft, Reason
from self_evolve.text import shell

_MOST_LINES = 12
_LIST_MARKER = re.compile(r"^\s*(?:[-*+]|\d+\.)\s+")
_COMMAND = re.compile(r"`([a-z][\w./-]* [^`]+)`")


class Proposal(Struct, frozen=True, omit_defaults=True):
    """The drafter's answer for one lesson."""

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


def as_draft(proposal: Proposal, brief: Brief, context: DraftContext) -> Draft:
    """Returns the proposal as a draft. Raises, with a message for the drafter, if it cannot be used."""
    lines = tuple(filter(None, (scrubbed_line(_LIST_MARKER.sub("", line), 900) for line in proposal.lines or [])))
    sentence = scrubbed_line(proposal.add_to_description, 400)
    if len(lines) > _MOST_LINES or not (lines or (sentence and not proposal.replaces)):
        raise unusable_proposal(f"It needs from 1 to {_MOST_LINES} lines.")
    if brief.repair:
        draft = replace(
            brief.repair, author="model", edits=(_with_model_wording(brief.repair.edits[0], lines, sentence),)
        )
    else:
        lesson, reason = brief.lesson, Reason(why=brief.storable(proposal.why))
        title = (scrubbed_line(proposal.title, 160) if lesson.project else "") or lesson.title
        if (brief.form or ("instruction" if proposal.action in ("instruction", "mend") else "skill")) == "skill":
            draft = Draft(title, "model", _in_a_skill(proposal, lines, sentence, brief, context), reason)
        else:
            draft = _in_an_instruction_file(Draft(title, "model", (), reason), proposal, lines, brief, context)
    _require_backed_by_evidence(draft, brief, context)
    return draft


def unusable_proposal(message: str) -> Problem:
    return Problem("CHECK_FAILED", message, "Draft it again.")


def _with_model_wording(repair: Edit, lines: Lines, sentence: str) -> Edit:
    """Returns the repair's edit with the model's words. The diagnosis has settled everything else."""
    if isinstance(repair, ReplaceText) and lines:
        return replace(repair, new=" ".join(lines))
    if isinstance(repair, ExtendDescription) and sentence:
        return replace(repair, sentence=sentence)
    raise unusable_proposal(
        f"The diagnosis calls for {'lines' if isinstance(repair, ReplaceText) else 'add_to_description'}."
    )


def _in_an_instruction_file(
    draft: Draft, proposal: Proposal, lines: Lines, brief: Brief, context: DraftContext
) -> Draft:
    library, old = context.library, _replaced(proposal)
    if not lines:
        raise unusable_proposal(f"It needs from 1 to {_MOST_LINES} lines.")
    if proposal.action != "mend":
        personal = bool(proposal.personal and brief.lesson.project) and has_a_personal_place(brief.lesson, library)
        heading = _heading(proposal) or library.heading_for(" ".join(lines), personal=personal)
        return replace(draft, edits=(AddLines(InstructionFile(personal), lines, heading, bool(proposal.ordered)),))
    if not old:
        raise unusable_proposal('A mend needs "replaces".')
    found = f"{library.instruction_file_saying(old).name} has a line on this"
    draft = replace(draft, edits=(ReplaceText(InstructionFile(), old, " ".join(lines)),))
    if brief.lesson.kind == "failure":
        return draft.because(cause="wrong", diagnosis=f"{found}, and the failure came anyway.")
    return draft.because(cause="ignored", diagnosis=f"{found}, which leaves something out.")


def _in_a_skill(
    proposal: Proposal, lines: Lines, sentence: str, brief: Brief, context: DraftContext
) -> tuple[Edit, ...]:
    library, numbered = context.library, bool(proposal.ordered)
    existing = library.own_skill(proposal.skill or "")
    if existing and library.takes_lessons(existing):
        place, old = SkillNamed(existing.name), _replaced(proposal)
        body = ReplaceText(place, old, " ".join(lines)) if old else AddLines(place, lines, _heading(proposal), numbered)
        return (*([ExtendDescription(place, sentence)] if sentence else []), *([body] if lines else []))
    name, description = name_and_description(brief.lesson)
    place = SkillNamed(skill_name(proposal.skill) if proposal.skill else name)
    # Lessons that share a new skill must agree on its description, whichever is applied first.
    pending = (new for one in context.pending if (new := one.edit_of(NewSkill)) and new.place == place)
    if shared := next(pending, None):
        return (NewSkill(place, shared.description, lines, numbered),)
    if proposal.action == "edit-skill" or not lines:
        raise unusable_proposal("It names no skill that may be edited.")
    return (NewSkill(place, scrubbed_line(proposal.description, 600) or description, lines, numbered),)


def _heading(proposal: Proposal) -> str | None:
    return scrubbed_line((proposal.heading or "").lstrip("# "), 80) or None


def _replaced(proposal: Proposal) -> str:
    return _LIST_MARKER.sub("", proposal.replaces or "").strip()


def _require_backed_by_evidence(draft: Draft, brief: Brief, context: DraftContext) -> None:
    """Raises if the draft misses its lesson's skill, or has a URL or a command that the evidence does not back."""
    extended, new = draft.edit_of(ExtendDescription), draft.edit_of(NewSkill)
    if brief.lesson.kind == "missed-skill" and (draft.skill != brief.lesson.members[0].subject or not extended):
        raise unusable_proposal("A missed skill needs add_to_description, for that skill.")
    # The lines of output are left out: they are no source of advice.
    said = " ".join([draft.replaced, *(text for one in brief.evidence for text in (one.excerpt, *one.commands))])
    written = " ".join([*draft.lines, new.description if new else "", extended.sentence if extended else ""])
    if any(url.rstrip(".,;") not in said for url in re.findall(r"https?://[^\s`)\]>\"']+", written)):
        raise unusable_proposal("It has a URL that is not in the evidence.")
    known = " ".join([said, *context.library.instructions.values()])
    for command in _COMMAND.findall(written) if brief.lesson.kind == "failure" else ():
        if shell.head(command) not in known:
            raise unusable_proposal(f"It advises `{shell.head(command)}`, which the agent did not run.")
