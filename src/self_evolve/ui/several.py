"""Deciding on several recommendations at once. Each that is applied is first shown, and confirmed, by itself."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from textual.content import Content

from self_evolve.control import values
from self_evolve.errors import Problem
from self_evolve.recommend.items import Item
from self_evolve.text.sentences import counted
from self_evolve.ui.controller import Controller
from self_evolve.ui.decisions import SNOOZES, applicable, named, what_applying_does
from self_evolve.ui.dialogs import Choice, ConfirmOrSkip, Prompt
from self_evolve.ui.words import MUTED, flat, lines, text
from self_evolve.workflows import decide
from self_evolve.workflows.detail import Action

_MOST_NAMED = 6


async def _apply(controller: Controller, marked: Sequence[Item]) -> str | None:
    """Reviews each only when its turn comes, since applying one changes the diff of the next in the same file."""
    applied, failures = 0, []
    for number, item in enumerate(marked, 1):
        try:
            shown = await applicable(controller, item.id)
            title = f"Apply this change? {number} of {len(marked)}"
            answer = await controller.ask(ConfirmOrSkip(title, what_applying_does(shown), "Apply"))
            if answer is None:
                break
            if answer:
                await controller.change(decide.approve, shown.id, shown.approve)
                applied += 1
        except Problem as problem:
            failures.append(f"{named(item)}: {problem.cause}")
            if problem.code == "CONFIRMATION_EXPIRED":
                break
    said = f"Applied {applied:,} of {len(marked):,}."
    if failures:
        more = f" {len(failures) - 1:,} more failed." * (len(failures) > 1)
        raise Problem("PARTLY_DONE", f"{said} {failures[0]}{more}", "")
    return f"{said} To undo one, look under Applied." if applied else None


async def _reject(controller: Controller, marked: Sequence[Item]) -> str | None:
    about = partial(_titles, marked, "\nWhy? You may leave this empty. A later draft is told.")
    if (reason := await controller.ask(Prompt(f"Reject {_these(marked)}?", about, str, verb="Reject"))) is None:
        return None
    await controller.change(decide.reject_each, [one.id for one in marked], reason)
    return f"Rejected {_these(marked)}."


async def _snooze(controller: Controller, marked: Sequence[Item]) -> str | None:
    choice = Choice(f"Snooze {_these(marked)} for how long?", partial(_titles, marked, ""), SNOOZES, "Snooze")
    if not (length := await controller.ask(choice)):
        return None
    await controller.change(decide.snooze_each, [one.id for one in marked], values.duration(length))
    return f"Snoozed {_these(marked)} for {SNOOZES[length].lower()}. Look under Dismissed."


def _these(marked: Sequence[Item]) -> str:
    return counted(len(marked), "recommendation")


def _titles(marked: Sequence[Item], question: str, width: int) -> Content:
    titles = [text(("✓ ", MUTED), flat(one.title)).truncate(width, ellipsis=True) for one in marked[:_MOST_NAMED]]
    more = [text((f"  and {len(marked) - _MOST_NAMED:,} more", MUTED))] * (len(marked) > _MOST_NAMED)
    return lines([*titles, *more, *filter(None, [question])])


FOR_SEVERAL: dict[Action, Callable[[Controller, Sequence[Item]], Awaitable[str | None]]] = {
    "apply": _apply,
    "reject": _reject,
    "snooze": _snooze,
}
