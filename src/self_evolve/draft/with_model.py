"""A draft by a model, passed by the checks and then by an independent critic."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from self_evolve.errors import Problem
from self_evolve.learn.excerpts import cleaned
from self_evolve.learn.lessons import Lesson
from self_evolve.models.prompts import Ask, answer_as, build_prompt
from self_evolve.recommend.change import Change, diff, text_of
from self_evolve.recommend.checks import ALREADY_WRITTEN
from self_evolve.recommend.coverage import fit
from self_evolve.recommend.library import Library
from self_evolve.recommend.plain import name_and_description, skill_name
from self_evolve.skills.catalog import Skill
from self_evolve.store.evidence import Observation
from self_evolve.store.recommendations import Draft, Form
from self_evolve.text.gist import gist
from self_evolve.text.sentences import one_line
from self_evolve.text.terms import terms, weight

CALLS_PER_DRAFT = 2
_TRIES = 2
_MOST_EVIDENCE = 10
_SKILLS_IN_FULL, _SKILLS_BY_NAME = 3, 30
_MOST_FILE_TEXT = 5000
_MOST_LINES = 12


class Brief(Struct, frozen=True):
    lesson: Lesson
    evidence: Sequence[Observation]
    library: Library
    pending: Sequence[Draft]
    form: Form | None
    rejected_before: str
    repair: Draft | None = None
    """Its place and form are settled by a diagnosis, and only its words are wanted."""
    requests: Mapping[str, list[str]] = {}
    """By project, those for which the skill did not load."""


class Declined(Struct, frozen=True):
    reason: str


class _Proposal(Struct, frozen=True, omit_defaults=True):
    action: Literal["none", "new-skill", "edit-skill", "instruction"]
    title: str | None = None
    skill: str | None = None
    description: str | None = None
    lines: list[str] | None = None
    heading: str | None = None
    replaces: str | None = None
    add_to_description: str | None = None
    ordered: bool | None = None
    why: str | None = None


class _Judgement(Struct, frozen=True):
    verdict: Literal["accept", "revise", "reject"]
    reason: str


def advised_draft(brief: Brief, ask: Ask, checked: Callable[[Draft], Change]) -> Draft | Declined:
    """`checked` lays a draft out, and raises if a deterministic check fails."""
    fault, proposal = "", None
    for _ in range(_TRIES):
        proposal = answer_as(_Proposal, ask(_drafter_prompt(brief, proposal, fault), "strong"))
        if proposal.action == "none":
            return Declined(f"The drafter saw no need for a change. {_keepable(brief, proposal.why)}".strip())
        try:
            draft = _as_draft(proposal, brief)
            change = checked(draft)
        except Problem as problem:
            if problem.code == ALREADY_WRITTEN:
                return Declined(problem.message)
            fault = problem.message
            continue
        judgement = answer_as(_Judgement, ask(_critic_prompt(brief, draft, change), "gate"))
        reason = _keepable(brief, judgement.reason)
        if judgement.verdict == "accept":
            return replace(draft, critic=reason or "Accepted.")
        if judgement.verdict == "reject":
            return Declined(f"The critic turned the draft down. {reason}".strip())
        fault = judgement.reason
    return Declined(f"Two drafts failed review. {_keepable(brief, fault)}".strip())


def _keepable(brief: Brief, remark: str | None) -> str:
    """A model's remark may quote the evidence, so none is kept in a global record."""
    return _line(remark, 300) if brief.lesson.project else ""


def _line(text: str | None, limit: int) -> str:
    return one_line(cleaned(text or ""), limit)


def _as_draft(proposal: _Proposal, brief: Brief) -> Draft:
    lesson = brief.lesson
    name, description = name_and_description(lesson)
    lines = [_line(re.sub(r"^\s*(?:[-*]|\d+\.)\s+", "", line), 500) for line in proposal.lines or []]
    if brief.repair:
        return _as_repair(brief.repair, tuple(filter(None, lines)), _line(proposal.add_to_description, 400), brief)
    draft = Draft(
        title=(_line(proposal.title, 160) if lesson.project else "") or lesson.title,
        form=brief.form or ("instruction" if proposal.action == "instruction" else "skill"),
        name=skill_name(proposal.skill) if proposal.skill else name,
        description=_line(proposal.description, 600) or description,
        lines=tuple(filter(None, lines)),
        author="model",
        why=_keepable(brief, proposal.why),
        ordered=bool(proposal.ordered),
    )
    shared = next((pending for pending in brief.pending if pending.name == draft.name), None)
    edited = brief.library.own_skill(proposal.skill or "")
    if draft.form == "skill" and edited and not edited.not_a_target:
        draft = replace(
            draft,
            name=edited.name,
            existing=True,
            heading=_line((proposal.heading or "").lstrip("# "), 80) or None,
            replaces=(proposal.replaces or "").strip(),
            triggers=_line(proposal.add_to_description, 400),
        )
    elif shared:
        draft = replace(draft, description=shared.description)
    elif proposal.action == "edit-skill" and draft.form == "skill":
        raise _fault("It names no skill that may be edited.")
    _require_sound(draft, brief)
    return draft


def _as_repair(repair: Draft, lines: tuple[str, ...], triggers: str, brief: Brief) -> Draft:
    if not (lines if repair.replaces else triggers):
        raise _fault(f"The diagnosis calls for {'lines' if repair.replaces else 'add_to_description'}.")
    draft = replace(repair, author="model", **({"lines": lines} if repair.replaces else {"triggers": triggers}))
    _require_sound(draft, brief)
    return draft


def _require_sound(draft: Draft, brief: Brief) -> None:
    if brief.lesson.kind == "missed-skill" and (draft.name != brief.lesson.members[0].subject or not draft.triggers):
        raise _fault("A missed skill needs add_to_description, for that skill.")
    if len(draft.lines) > _MOST_LINES or not (draft.lines or (draft.triggers and not draft.replaces)):
        raise _fault(f"It needs from 1 to {_MOST_LINES} lines.")
    said = " ".join(text for found in brief.evidence for text in (found.excerpt, *found.commands))
    for url in re.findall(r"https?://[^\s`)\]>\"']+", " ".join([*draft.lines, draft.description, draft.triggers])):
        if url.rstrip(".,;") not in said:
            raise _fault("It has a URL that is not in the evidence.")


def _fault(message: str) -> Problem:
    return Problem("CHECK_FAILED", message, "Draft it again.")


def _drafter_prompt(brief: Brief, last_try: _Proposal | None, fault: str) -> str:
    lesson = brief.lesson
    ranked = _nearest_first(brief)
    targets = {skill.path for skill in brief.library.confirmed_skills if not skill.not_a_target}
    editable = [skill for skill in ranked if skill.path in targets][:_SKILLS_IN_FULL]
    # A rule is all that a global draft may hold. The other kinds cannot be written without an example.
    needs_evidence = lesson.project or lesson.kind in ("routine", "missed-skill")
    data = {
        "lesson": _lesson(lesson),
        "evidence": _evidence(brief) if needs_evidence else [],
        "skills": [{**_listing(skill), "body": _file_text(skill.body)} for skill in editable],
        "other_skills": [_listing(skill) for skill in ranked[:_SKILLS_BY_NAME] if skill not in editable],
        "pending_drafts": [
            {"name": draft.name, "description": draft.description, "lines": draft.lines}
            for draft in brief.pending[:_SKILLS_BY_NAME]
        ],
        "instruction_files": _instructions(brief),
    }
    extra = {
        "diagnosis": _diagnosis(brief),
        "required_form": brief.form,
        "rejected_before": brief.rejected_before,
        "last_try": last_try,
        "fix_this": _line(fault, 600),
    }
    return build_prompt(__package__, "drafter", data | {key: value for key, value in extra.items() if value})


def _critic_prompt(brief: Brief, draft: Draft, change: Change) -> str:
    data = {
        "lesson": _lesson(brief.lesson),
        "evidence": _evidence(brief),
        "form": "a line in an instruction file" if draft.form == "instruction" else "a skill",
        "diff": cleaned(diff(change).split("\n", 2)[2]),
        "file_before": _file_text(text_of(change.original)),
        "already_told": [*_instructions(brief), *map(_listing, _nearest_first(brief)[:_SKILLS_BY_NAME])],
    }
    return build_prompt(__package__, "critic", data | ({"diagnosis": _diagnosis(brief)} if brief.repair else {}))


def _diagnosis(brief: Brief) -> dict[str, Any]:
    if brief.repair is None:
        return {}
    found: dict[str, Any] = {"found": brief.repair.diagnosis, "skill": brief.repair.name or None}
    if brief.repair.replaces:
        return found | {"ignored_line": _line(brief.repair.replaces, 1000)}
    requests = brief.requests.get(_quoted_project(brief), [])
    return found | {"requests": [_line(request, 300) for request in requests[:_MOST_EVIDENCE]]}


def _lesson(lesson: Lesson) -> dict[str, Any]:
    reach = "project" if lesson.project else "global"
    seen = {"times": lesson.observations, "sessions": lesson.sessions, "projects": len(lesson.projects)}
    return {"kind": lesson.kind, "summary": lesson.title, "reach": reach, "seen": seen}


def _quoted_project(brief: Brief) -> str:
    owners = Counter(found.project for found in brief.evidence if found.excerpt)
    return owners.most_common(1)[0][0] if owners else ""


def _evidence(brief: Brief) -> list[dict[str, Any]]:
    """Of one project, so that no request holds two projects' words."""
    quoted, project = [found for found in brief.evidence if found.excerpt], _quoted_project(brief)
    label = "happened" if brief.lesson.kind == "failure" else "typed"
    return [
        {label: found.excerpt} | ({"commands_that_worked": found.commands} if found.commands else {})
        for found in quoted
        if found.project == project
    ][:_MOST_EVIDENCE]


def _nearest_first(brief: Brief) -> list[Skill]:
    title, named = brief.lesson.title, brief.repair.name if brief.repair else brief.lesson.members[0].subject
    loaded = {name for found in brief.evidence for name in found.skills}

    def nearness(skill: Skill) -> tuple[bool, float]:
        shared = weight(gist(title).terms & set(terms(f"{skill.name} {skill.description}")))
        return skill.name == named, fit(title, skill) + shared + (skill.name in loaded)

    return sorted(brief.library.skills, key=nearness, reverse=True)


def _listing(skill: Skill) -> dict[str, str]:
    return {"name": skill.name, "description": _line(skill.description, 400)}


def _instructions(brief: Brief) -> list[dict[str, str]]:
    by_text = {text: path.name for path, text in brief.library.instructions.items()}
    return [{"file": name, "text": _file_text(text)} for text, name in list(by_text.items())[:3]]


def _file_text(text: str) -> str:
    return cleaned(text[: 2 * _MOST_FILE_TEXT])[:_MOST_FILE_TEXT]
