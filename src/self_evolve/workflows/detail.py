"""One recommendation in full, with the reason for each action that it does not allow now."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from self_evolve.control.run import Run
from self_evolve.errors import Problem
from self_evolve.outcome.summary import Outcome
from self_evolve.prove.options import Options, roles_for
from self_evolve.workflows.outcomes import outcomes
from self_evolve.workflows.review import Review, review
from self_evolve.workflows.state import open_state, require_person

Action = Literal["apply", "edit", "prove", "reject", "snooze", "undo", "drop", "reword", "switch", "guard", "folder"]


class Detail(Struct, frozen=True):
    review: Review
    unavailable: dict[Action, str]
    outcome: Outcome | None


def detail(recommendation: str) -> Detail:
    shown = review(recommendation)
    assert shown is not None
    decided = "" if shown.is_open else f"This recommendation is {shown.state}."
    blocked = " ".join(blocker.cause for blocker in shown.blockers)
    no_lesson = "" if shown.lesson and shown.is_drafted else "It is not a lesson's draft."
    only_takes_out = shown.kind in ("undo", "retire") or shown.target in shown.removed
    reasons: dict[Action, str] = {
        "apply": decided or _why_refused(lambda: require_person("apply a change")) or blocked,
        "edit": decided or ("It only takes something out." if only_takes_out else ""),
        "prove": decided or shown.unmeasurable or _why_refused(_require_a_model),
        "reject": "" if shown.state == "superseded" else decided,
        "snooze": decided,
        "undo": _why_refused(lambda: require_person("undo a change")) or shown.undo.refusal
        if shown.undo
        else "It is not applied.",
        "drop": _why_refused(lambda: require_person("drop evidence"))
        if shown.evidence
        else "No evidence is stored for it.",
        "reword": decided or no_lesson,
        "switch": decided or no_lesson,
        "guard": decided or no_lesson or ("It is a guard." if shown.guard else ""),
        "folder": decided or ("" if shown.creation_roots else "Its folder is settled."),
    }
    outcome = next((one for one in outcomes() if one.id == shown.id), None) if shown.state == "applied" else None
    return Detail(shown, {action: reason for action, reason in reasons.items() if reason}, outcome)


def _require_a_model() -> None:
    with open_state(create=False) as db:
        run = Run(db)
        run.require_permissions()
        roles_for(Options(), run.settings)


def _why_refused(requirement: Callable[[], None]) -> str:
    try:
        requirement()
    except Problem as problem:
        return problem.cause
    return ""
