"""The Lessons section: what the person keeps saying, for them to word as a rule."""

from functools import partial
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content

from self_evolve.errors import Problem
from self_evolve.text.sentences import counted
from self_evolve.text.times import ago
from self_evolve.ui.controller import Controller
from self_evolve.ui.decisions import draft_and_open
from self_evolve.ui.dialogs import Confirm, Prompt
from self_evolve.ui.sections.browser import Browser
from self_evolve.ui.widgets.rows import Rows, with_tail
from self_evolve.ui.words import ACCENT, KEY, MUTED, flat, hanging, lines, text
from self_evolve.workflows import decide
from self_evolve.workflows.status import Overview
from self_evolve.workflows.unworded import Unworded, unworded_lessons

_FILTER = "You keep saying this"
_QUOTES_IN_PROMPT = 4
_QUESTION = "What should the agent do without being told? You review it next."
_UNTIL = "It stays away until it has come up twice as often."
_ABOUT = (
    "What you say again and again, in words that are no rule by themselves, is listed here for you to word. "
    "A model words these for you: press m on Home."
)


class Lessons(Browser[Unworded]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("w", "word", "Word it as a rule"),
        Binding("r", "reject", "Reject"),
    ]

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller, [_FILTER], Rows(lambda one: one.id, _row), _ABOUT)
        self._refused: dict[str, str] = {}

    async def read(self, now: Overview, *, quietly: bool) -> None:
        await self.load(now, partial(self.controller.workers.reading.call, unworded_lessons))

    def words_in(self, row: Unworded) -> list[str]:
        return [row.title, row.id, *(one.excerpt for one in row.quotes)]

    def if_empty(self) -> str:
        return "No lesson needs wording."

    def page_of(self, row: Unworded, width: int) -> Content:
        seen = f"You said this {counted(row.observations, 'time')} in {counted(row.sessions, 'session')}."
        lead = text((seen, "bold"), " Press ", ("w", KEY), " to word it as a rule.")
        quotes = [text(flat(one.excerpt), (f"  {ago(one.at)}", MUTED)) for one in row.quotes] or [text(flat(row.title))]
        return lines([lead, *(hanging(text(("│ ", ACCENT)), one, width) for one in quotes)])

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return self.rows.chosen is not None if action in ("word", "reject") else True

    def action_word(self) -> None:
        if lesson := self.rows.chosen:
            self.controller.act(lambda: self._word(lesson))

    def action_reject(self) -> None:
        if lesson := self.rows.chosen:
            self.controller.act(lambda: self._reject(lesson))

    async def _reject(self, lesson: Unworded) -> str | None:
        if not await self.controller.ask(Confirm("Reject it?", partial(_quoting, lesson, _UNTIL), "Reject")):
            return None
        await self.controller.change(decide.reject, lesson.id)
        return f"Rejected. {_UNTIL}"

    async def _word(self, lesson: Unworded) -> str | None:
        self.controller.require_no_job()
        typed = self._refused.pop(lesson.id, "")
        prompt = Prompt("Word it as a rule", partial(_quoting, lesson, _QUESTION), str.strip, value=typed, verb="Draft")
        if not (rule := await self.controller.ask(prompt)):
            return None
        try:
            return await draft_and_open(self.controller, lesson.id, rule)
        except Problem as problem:
            self._refused[lesson.id] = rule
            raise Problem(problem.code, problem.message, "Press w to change your words.") from problem


def _row(lesson: Unworded, width: int) -> Content:
    said = " · ".join(flat(one.excerpt) for one in lesson.quotes[:_QUOTES_IN_PROMPT]) or flat(lesson.title)
    return with_tail(text(said), text((f" {lesson.observations:,}×", MUTED)), width)


def _quoting(lesson: Unworded, below: str, width: int) -> Content:
    quotes = (flat(one.excerpt) for one in lesson.quotes[:_QUOTES_IN_PROMPT])
    return lines([*(text(("│ ", ACCENT), one).truncate(width, ellipsis=True) for one in quotes), "", below])
