"""Each action on a recommendation: its question, and the workflow that takes the answer."""

from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from textual.content import Content

from self_evolve.control import values
from self_evolve.errors import Problem
from self_evolve.prove.options import Options
from self_evolve.prove.plan import Plan
from self_evolve.recommend.effects import Effect
from self_evolve.recommend.items import Item
from self_evolve.text.sentences import counted, one_line
from self_evolve.ui.controller import Controller
from self_evolve.ui.dialogs import Choice, Confirm, Prompt
from self_evolve.ui.review_page import cautions, drawn_effects, source_of, words_of
from self_evolve.ui.setting_changes import choose_creation_root
from self_evolve.ui.widgets.diff import drawn_diff
from self_evolve.ui.widgets.page import Drawing
from self_evolve.ui.words import BAD, MUTED, WARNING, flat, hanging, lines, text, under_headings
from self_evolve.ui.worker import as_blocking
from self_evolve.workflows import consent, decide, editor, learn, measure
from self_evolve.workflows.data.drop import drop_evidence
from self_evolve.workflows.detail import Action, detail
from self_evolve.workflows.review import Review

_REPLACED = "The draft is replaced, and with it any verdict and any edit from your editor."
_MOVED = "The lines move as you edited them. Headings, a description and any verdict are lost."
_TO_GUARD = "Your own wording, if it has any, becomes the guard's message. Any verdict is lost."
SNOOZES = {"1d": "A day", "1h": "An hour", "1w": "A week", "30d": "A month"}


class Decision(NamedTuple):
    key: str
    label: str
    take: Callable[[Controller, Review], Awaitable[str | None]]
    in_footer: bool = True


def named(shown: Item) -> str:
    return f"“{one_line(shown.title.removesuffix('.'), 40)}”"


def _what_happens(shown: Review, effects: list[Effect], diff: str, notes: Sequence[str] = ()) -> Drawing:
    def draw(width: int) -> Content:
        is_harmful = shown.verdict == "harmful" and shown.state != "applied"
        harm = [text(("It was measured to do harm.", f"bold {BAD}"))] * is_harmful
        guard = [*shown.guard_in_words, *([shown.backtest.in_words] if shown.backtest and shown.is_open else [])]
        noted = [*cautions(shown, width), *(hanging(text(("! ", WARNING)), text(flat(one)), width) for one in notes)]
        return under_headings(
            [text((flat(shown.title), "bold")), *map(text, guard), *harm, *noted],
            {"Files": drawn_effects(effects, width), "Change": [drawn_diff(diff, width)] if diff else []},
        )

    return draw


def what_applying_does(shown: Review, notes: Sequence[str] = ()) -> Drawing:
    return _what_happens(shown, shown.effects, shown.diff, notes)


async def applicable(controller: Controller, recommendation: str) -> Review:
    """Returns its review as it stands now. Raises if it cannot be applied."""
    controller.tell("Checking…", MUTED)
    found = await controller.workers.reviewing.call(detail, recommendation)
    controller.tell("")
    if reason := found.unavailable.get("apply"):
        raise Problem("CANNOT_APPLY", reason, "")
    return found.review


async def apply_proposed(
    controller: Controller, recommendation: str, question: str, verb: str, notes: Sequence[str] = ()
) -> bool:
    """Shows and applies a recommendation from outside its section. Returns whether the person said yes."""
    shown = await applicable(controller, recommendation)
    if not await controller.ask(Confirm(question, what_applying_does(shown, notes), verb)):
        return False
    await controller.change(decide.approve, shown.id, shown.approve)
    return True


async def draft_and_open(controller: Controller, lesson: str, rule: str | None = None) -> str:
    controller.require_no_job()
    drafted = await controller.change(learn.draft, lesson, rule=rule, offline=True)
    await controller.open_recommendation(drafted.id)
    return f"It is drafted{' in your words' * bool(rule)}. Press a to apply it."


async def _apply(controller: Controller, shown: Review) -> str | None:
    """Asks, then applies with the hashes of the diff shown, so nothing is written if the file or draft has changed."""
    if not await controller.ask(Confirm("Apply this change?", what_applying_does(shown), "Apply")):
        return None
    await controller.change(decide.approve, shown.id, shown.approve)
    return f"Applied {named(shown)}. To undo it, look under Applied."


async def _undo(controller: Controller, shown: Review) -> str | None:
    assert shown.undo
    if not await controller.ask(
        Confirm("Undo this change?", _what_happens(shown, shown.undo.effects, shown.undo.diff), "Undo")
    ):
        return None
    if (await controller.workers.reviewing.call(detail, shown.id)).review.undo != shown.undo:
        message = "A file has changed since the diff was shown."
        raise Problem("TARGET_CHANGED", message, "Press u to see it again.", consequence="Nothing was written.")
    undone = await controller.change(decide.undo, shown.id)
    return "Undone. Every file is as it was before." if undone.exact else "Undone. Later edits were kept."


async def _edit(controller: Controller, shown: Review) -> str | None:
    content = shown.content.encode()
    while (content := _in_editor(controller, content)) != shown.content.encode():
        try:
            await controller.change(decide.replace_content, shown.id, shown.approve, content)
        except Problem as problem:
            controller.tell("")
            shown = await controller.workers.deciding.call(decide.still_open, shown.id)
            said = f"{problem.message}\n\nIf you do not edit it again, the edit is dropped."
            if not await controller.ask(Confirm("That edit cannot be used", said, "Edit again", expires=False)):
                break
        else:
            return "Your edit is in the draft. Press a to apply it."
    return "The draft is unchanged."


def _in_editor(controller: Controller, content: bytes) -> bytes:
    with controller.app.suspend():
        # Textual takes the terminal back only if the block ends without an error.
        try:
            return editor.edited(content)
        except Problem as problem:
            failure = problem
    raise failure


async def _prove(controller: Controller, shown: Review) -> None:
    async def show_plan(plan: Plan) -> None:
        if not await controller.ask_when_idle(
            Confirm("Start measuring?", "\n\n".join(consent.plan_in_words(plan)), "Start")
        ):
            raise Problem("INTERRUPTED", "Nothing was measured.", "")
        controller.progress.advance("Measuring")

    def tell(_action: str, message: str) -> None:
        controller.progress.advance(message)

    async def proving() -> str:
        proved = await controller.workers.job.call(measure.prove, shown.id, Options(), as_blocking(show_plan), tell)
        return f"The verdict on {named(shown)} is {proved.verdict}, after {counted(proved.llm_calls, 'call')}."

    controller.require_no_job()
    controller.start_job("Proving", proving)


async def _reject(controller: Controller, shown: Item) -> str | None:
    about = f"{flat(shown.title)}\n\nWhy? You may leave this empty. A later draft is told."
    if (reason := await controller.ask(Prompt("Reject it?", about, str, verb="Reject"))) is None:
        return None
    await controller.change(decide.reject, shown.id, reason)
    may_return = bool(shown.lesson) and shown.is_drafted
    return f"Rejected {named(shown)}." + " It stays away until it has come up twice as often." * may_return


async def _snooze(controller: Controller, shown: Item) -> str | None:
    if not (length := await controller.ask(Choice("Snooze it for how long?", flat(shown.title), SNOOZES, "Snooze"))):
        return None
    await controller.change(decide.snooze, shown.id, values.duration(length))
    return f"Snoozed for {SNOOZES[length].lower()}. Until then it is under Dismissed."


async def _drop(controller: Controller, shown: Review) -> str | None:
    labels = {one: text(one_line(words_of(one), 60), (f"  {source_of(one)}", MUTED)) for one in shown.evidence}
    if not (wrong := await controller.ask(Choice("Which evidence is wrong?", "", labels))):
        return None
    said = [text(words_of(wrong)), text((source_of(wrong), MUTED)), text()]
    said.append(text(("It is deleted for good. With too little left, the recommendation is withdrawn.", WARNING)))
    if not await controller.ask(Confirm("Drop this evidence?", lambda _: lines(said), "Drop")):
        return None
    dropped = await controller.change(drop_evidence, wrong.id)
    return "Dropped." + " Too little evidence is left, so the recommendation is withdrawn." * bool(dropped.withdrawn)


async def _reword(controller: Controller, shown: Review) -> str | None:
    controller.require_no_job()
    about = f"The rule, in one sentence. {_REPLACED}"
    if not (rule := await controller.ask(Prompt("Reword it", about, str.strip, value=shown.title))):
        return None
    await controller.change(learn.draft, shown.lesson or "", rule=rule, offline=True)
    return "It is drafted again, in your words."


async def _switch(controller: Controller, shown: Review) -> str | None:
    controller.require_no_job()
    to_line = shown.form != "instruction"
    other = "a line in the instruction file" if to_line else "a skill"
    if not await controller.ask(Confirm(f"Make it {other}?", _MOVED, "Draft again")):
        return None
    await controller.change(learn.draft, shown.lesson or "", form="instruction" if to_line else "skill", offline=True)
    return f"It is drafted again, as {other}."


async def _guard(controller: Controller, shown: Review) -> str | None:
    controller.require_no_job()
    if not await controller.ask(Confirm("Make it a guard?", _TO_GUARD, "Draft again")):
        return None
    await controller.change(learn.draft, shown.lesson or "", form="guard", offline=True)
    return "It is drafted again, as a guard."


DECISIONS: dict[Action, Decision] = {
    "apply": Decision("a", "Apply", _apply),
    "edit": Decision("e", "Edit", _edit),
    "prove": Decision("p", "Prove", _prove),
    "reject": Decision("r", "Reject", _reject),
    "snooze": Decision("s", "Snooze", _snooze),
    "undo": Decision("u", "Undo", _undo),
    "drop": Decision("d", "Drop", _drop),
    "reword": Decision("w", "Reword", _reword, in_footer=False),
    "switch": Decision("m", "Changing the form", _switch, in_footer=False),
    "guard": Decision("f", "Making it a guard", _guard, in_footer=False),
    "folder": Decision(
        "c", "Choosing a folder", lambda controller, _: choose_creation_root(controller), in_footer=False
    ),
}
# These need not wait for the checks, which can take seconds.
WITHOUT_REVIEW: dict[Action, Callable[[Controller, Item], Awaitable[str | None]]] = {
    "reject": _reject,
    "snooze": _snooze,
}
