"""Drafts related lessons in one call that sees the files. Each draft must pass the checks, and then a critic."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from self_evolve.draft.brief import (
    Brief,
    DraftContext,
    instruction_listing,
    lesson_listing,
    pending_listing,
    personal_reach,
    scrubbed_line,
    skill_listings,
)
from self_evolve.draft.critic import Judgement, judge
from self_evolve.draft.proposals import Proposal, as_draft, unusable_proposal
from self_evolve.draft.written import report_of_quote
from self_evolve.errors import Problem
from self_evolve.models.prompts import Ask, answer_as, build_prompt, valid_items
from self_evolve.recommend.change import Change
from self_evolve.recommend.checks import ALREADY_WRITTEN, require_sound
from self_evolve.recommend.records import Draft
from self_evolve.recommend.render import render

CALLS_PER_DRAFT = 2
"""The calls to the drafter and the critic, for one lesson or for a group of them."""
_TRIES = 2
_MOST_TOGETHER = 20
_ROOM_FOR_A_LESSON = 8000


class Declined(Struct, frozen=True):
    """The result for a lesson that gets no draft."""

    reason: str
    is_written: bool = False


class _Answer(Struct):
    drafts: list[Any]


class _Retry(Struct, frozen=True):
    last_try: Proposal | None
    fault: str


def first_group(briefs: Sequence[Brief], room: int | None) -> list[Brief]:
    """Returns the first brief, with others that change the same files and quote the same project.

    Where there are too many for one call, they are split into groups of even size.
    """
    first = briefs[0]
    related = [
        one
        for one in briefs
        if (one.lesson.project, one.quoted_project) == (first.lesson.project, first.quoted_project)
    ]
    most = max(1, min(_MOST_TOGETHER, room // _ROOM_FOR_A_LESSON)) if room else _MOST_TOGETHER
    groups = -(-len(related) // most)
    return related[: -(-len(related) // groups)]


def draft_together(
    briefs: Sequence[Brief], context: DraftContext, ask: Ask
) -> Iterator[tuple[Brief, Draft | Declined]]:
    """Drafts the lessons, and yields each result as soon as it is settled, so that a run that is cut short keeps it."""
    waiting = {f"L{n}": brief for n, brief in enumerate(briefs, 1)}
    retries: dict[str, _Retry] = {}
    pending = list(context.pending)
    for attempt in range(_TRIES):
        prompt = _prompt(waiting, retries, context, pending)
        proposals = {one.lesson: one for one in valid_items(Proposal, answer_as(_Answer, ask(prompt, "strong")).drafts)}
        rendered: dict[str, tuple[Brief, Draft, Change]] = {}
        for name, brief in list(waiting.items()):
            try:
                found = _render(proposals.get(name), brief, context)
            except Problem as problem:
                retries[name] = _Retry(proposals.get(name), problem.message)
                continue
            if isinstance(found, Declined):
                yield waiting.pop(name), found
            else:
                rendered[name] = (brief, *found)
        judgements = (
            judge(rendered, replace(context, pending=pending), ask, are_revised=attempt > 0) if rendered else {}
        )
        for name, (brief, draft, _) in rendered.items():
            judgement = judgements.get(name, Judgement(name, "revise", "The critic gave no verdict."))
            if result := _result_of_judgement(judgement, draft, brief, context):
                pending += [result] if isinstance(result, Draft) else []
                yield waiting.pop(name), result
            else:
                retries[name] = _Retry(proposals[name], judgement.reason or "The critic's quote is in no file.")
        if not waiting:
            return
    for name, brief in waiting.items():
        yield brief, Declined(f"Two drafts failed review. {brief.storable(retries[name].fault)}".strip())


def _render(proposal: Proposal | None, brief: Brief, context: DraftContext) -> tuple[Draft, Change] | Declined:
    if proposal is None:
        raise unusable_proposal("There was no valid answer for this lesson.")
    if proposal.action == "none":
        return Declined(f"The drafter saw no need for a change. {brief.storable(proposal.why)}".strip())
    if proposal.action == "written":
        if report := report_of_quote(proposal.quote or "", brief.lesson, context.library):
            return Declined(report, is_written=True)
        raise unusable_proposal("That quote is in no file. Copy the sentence exactly, or draft the rule.")
    draft = as_draft(proposal, brief, context)
    try:
        change = render(draft.edits, context.library)
        require_sound(draft, change, context.library, brief.lesson.id)
        return draft, change
    except Problem as problem:
        if problem.code != ALREADY_WRITTEN:
            raise
        return Declined(problem.message, is_written=True)


def _result_of_judgement(
    judgement: Judgement, draft: Draft, brief: Brief, context: DraftContext
) -> Draft | Declined | None:
    """Returns the accepted draft or the refusal, or None if the lesson is to be drafted again."""
    reason = brief.storable(judgement.reason)
    if judgement.verdict == "accept":
        return replace(draft, critic=reason or "Accepted.")
    if judgement.verdict == "reject":
        return Declined(f"The critic turned the draft down. {reason}".strip())
    report = judgement.verdict == "written" and report_of_quote(judgement.quote, brief.lesson, context.library)
    return Declined(report, is_written=True) if report else None


def _prompt(
    briefs: Mapping[str, Brief], retries: Mapping[str, _Retry], context: DraftContext, pending: Sequence[Draft]
) -> str:
    """Builds the drafter's prompt.

    A second try is shown only the parts of the files that the first one and its review were about.
    """
    tried = [retries[name].last_try for name in briefs if name in retries]
    near = [_retry_topic(brief, retries[name]) for name, brief in briefs.items()] if tried and all(tried) else []
    edited = {one.skill for one in tried if one and one.skill} if near else None
    in_full, by_name = skill_listings([*briefs.values()], context, edited)
    data = {
        "instruction_files": instruction_listing(context, near),
        "personal_file": personal_reach(context),
        "skills": in_full,
        "other_skills": by_name,
        "pending": pending_listing(pending),
        "lessons": [_lesson_entry(name, brief, retries.get(name), context) for name, brief in briefs.items()],
    }
    return build_prompt(__package__, "drafter", data)


def _retry_topic(brief: Brief, retry: _Retry) -> str:
    tried = [retry.last_try.replaces or "", *(retry.last_try.lines or [])] if retry.last_try else []
    return " ".join([brief.lesson.title, retry.fault, *tried])


def _lesson_entry(name: str, brief: Brief, retry: _Retry | None, context: DraftContext) -> dict[str, Any]:
    # A rule is all that a global draft may hold. The other kinds cannot be written without an example.
    needs_evidence = bool(brief.lesson.project) or brief.lesson.kind in ("routine", "missed-skill")
    extra = {
        "required_form": brief.form,
        "rejected_before": brief.rejected_before,
        "last_try": retry and retry.last_try,
        "fix_this": retry and scrubbed_line(retry.fault, 600),
    }
    listing = lesson_listing(name, brief, context, with_evidence=needs_evidence)
    return listing | {key: value for key, value in extra.items() if value}
