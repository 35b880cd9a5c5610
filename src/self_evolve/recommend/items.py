"""A recommendation as one row of the inbox."""

import time
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from self_evolve.library.loaded import is_user_level
from self_evolve.recommend.records import Recommendation

if TYPE_CHECKING:
    from self_evolve.learn.lessons import Lesson

OPEN = ("pending", "snoozed")
"""The states in which it can still be applied."""


class Item(Struct, frozen=True):
    id: str
    state: str
    title: str
    reach: str
    target: str | None
    verdict: str
    lesson: str | None
    form: str
    observations: int
    seen_once: bool
    reason: str
    kind: str
    followed_only: bool
    """It is `proven`, but only that the rule is followed."""

    @property
    def verdict_in_words(self) -> str:
        return f"{self.verdict} (only that it is followed)" if self.followed_only else self.verdict

    @property
    def is_open(self) -> bool:
        return self.state in OPEN

    @property
    def is_drafted(self) -> bool:
        """Whether it was worded from a lesson. The other kinds are mechanical."""
        return self.kind in ("change", "repair")


def reach_of(recommendation: Recommendation) -> str:
    """Returns "global" or "project".

    A personal habit that one project taught is global if it goes in a user-level file.
    """
    is_instruction = recommendation.draft.form == "instruction"
    is_global = not recommendation.project or (is_instruction and is_user_level(Path(recommendation.target or "")))
    return "global" if is_global else "project"


def item_of(recommendation: Recommendation) -> Item:
    is_snoozed = recommendation.state == "pending" and recommendation.snoozed_until > time.time()
    return Item(
        id=recommendation.id,
        state="snoozed" if is_snoozed else recommendation.state,
        title=recommendation.draft.title,
        reach=reach_of(recommendation),
        target=recommendation.target,
        verdict=recommendation.verdict,
        lesson=recommendation.lesson or None,
        form=recommendation.draft.form,
        observations=recommendation.support,
        seen_once=recommendation.seen_once,
        reason=recommendation.reason,
        kind=recommendation.draft.reason.kind,
        followed_only=recommendation.verdict == "proven" and any(one.is_followed_only for one in recommendation.proofs),
    )


def rejected_lesson(lesson: "Lesson", reason: str) -> Item:
    """Returns the row for a lesson that was rejected before it had a draft. Its `id` is the lesson's."""
    return Item(
        id=lesson.id,
        state="rejected",
        title=lesson.title,
        reach="project" if lesson.project else "global",
        target=None,
        verdict="untested",
        lesson=lesson.id,
        form="instruction",
        observations=lesson.observations,
        seen_once=lesson.seen_once,
        reason=reason,
        kind="change",
        followed_only=False,
    )
