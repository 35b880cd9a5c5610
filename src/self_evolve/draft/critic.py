"""Asks for a second opinion on a model's drafts, in a call that does not see the drafter's reasons."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from self_evolve.draft.brief import (
    Brief,
    DraftContext,
    instruction_listing,
    lesson_listing,
    pending_listing,
    personal_reach,
    skill_listings,
)
from self_evolve.models.prompts import Ask, answer_as, build_prompt, valid_items
from self_evolve.recommend.change import Change, diff
from self_evolve.recommend.records import Draft
from self_evolve.text.excerpts import cleaned


class Judgement(Struct, frozen=True):
    lesson: str
    verdict: Literal["accept", "revise", "reject", "written"]
    reason: str = ""
    quote: str = ""


class _Answer(Struct):
    verdicts: list[Any]


def judge(
    drafts: Mapping[str, tuple[Brief, Draft, Change]], context: DraftContext, ask: Ask, *, are_revised: bool
) -> dict[str, Judgement]:
    """Returns the critic's judgements, by lesson. A lesson that it passed over is missing."""
    edited = {draft.skill for _, draft, _ in drafts.values() if draft.form == "skill"}
    in_full, by_name = skill_listings([brief for brief, _, _ in drafts.values()], context, edited)
    near = [" ".join([draft.title, *draft.lines]) for _, draft, _ in drafts.values()]
    data = {
        "instruction_files": instruction_listing(context, near),
        "skills": [*in_full, *by_name],
        "pending": pending_listing(context.pending),
        "drafts": [
            lesson_listing(name, brief, context, with_evidence=True)
            | {"file": _place_in_words(draft, change, context), "diff": cleaned(diff(change).split("\n", 2)[2])}
            | ({"revised": True} if are_revised else {})
            for name, (brief, draft, change) in drafts.items()
        ],
    }
    answer = answer_as(_Answer, ask(build_prompt(__package__, "critic", data), "gate"))
    return {one.lesson: one for one in valid_items(Judgement, answer.verdicts)}


def _place_in_words(draft: Draft, change: Change, context: DraftContext) -> str:
    if draft.form == "skill":
        return f"the skill {draft.skill}"
    return Path(change.target or "").name + (
        f", a personal file, {personal_reach(context)}" if draft.is_personal else ""
    )
