"""The dialogs. Each returns the answer, or None, and decides nothing."""

from collections.abc import Callable, Mapping
from math import ceil, inf
from time import time
from typing import ClassVar, Generic, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup, VerticalGroup
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Button, Input

from self_evolve.errors import Problem
from self_evolve.ui.widgets.page import Drawing, Page
from self_evolve.ui.widgets.panel import Panel
from self_evolve.ui.widgets.rows import Rows
from self_evolve.ui.words import BAD, KEY, text

CONFIRMATION_SECONDS = 60
# Longer than a keyboard waits before it repeats a held key, and shorter than it takes to read a diff.
REPEAT_SECONDS = 0.7

Answer = TypeVar("Answer")


class Dialog(ModalScreen[Answer | None], Generic[Answer]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,ctrl+c", "cancel", priority=True)]

    def __init__(self, title: str, body: Drawing | str, accept: tuple[str, str] | None, *, expires: bool) -> None:
        """Sets the dialog up. `accept` is the key that says yes, and what that does."""
        super().__init__()
        self._heading, self._accept, self._expires = title, accept, expires
        self._body = body
        self._deadline = 0.0
        self._is_answered = False
        self.has_expired = False

    def compose(self) -> ComposeResult:
        with VerticalGroup(classes="dialog") as box:
            box.border_title = text(self._heading)
            if body := self._body:
                yield Page((lambda _: text(body)) if isinstance(body, str) else body)
            yield from self.compose_answer()
            with HorizontalGroup(classes="buttons"):
                if self._accept:
                    yield Button(text((self._accept[0], KEY), f" {self._accept[1]}"), id="accept", compact=True)
                yield from self.compose_refusals()

    def compose_refusals(self) -> ComposeResult:
        yield Button(text(("esc", KEY), " Cancel" if self._accept else " Close"), id="cancel", compact=True)

    def compose_answer(self) -> ComposeResult:
        yield from ()

    def on_mount(self) -> None:
        if self._expires:
            self._deadline = time() + CONFIRMATION_SECONDS
            self._count_down()
            self.set_interval(0.5, self._count_down)
            for page in self.query(Page):
                self.watch(page, "scroll_y", self._count_down, init=False)
                self.watch(page, "virtual_size", self._count_down_when_laid_out, init=False)

    async def on_button_pressed(self, event: Button.Pressed) -> None:
        await self.run_action(event.button.id or "cancel")

    def action_accept(self) -> None:
        raise NotImplementedError

    def action_cancel(self) -> None:
        self.answer(None)

    def answer(self, answer: Answer | None) -> None:
        if not self._is_answered:
            self._is_answered = True
            # The clock decides, because a timer stands still while the machine sleeps.
            self.has_expired = self._expires and time() >= self._deadline
            self.dismiss(None if self.has_expired else answer)

    def _count_down_when_laid_out(self) -> None:
        self.call_after_refresh(self._count_down)

    def _count_down(self) -> None:
        if (left := ceil(self._deadline - time())) > 0:
            is_cut_off = any(page.scroll_y < page.max_scroll_y for page in self.query(Page))
            more = ("↓ there is more · " * is_cut_off, KEY)
            self.query_one(".dialog").border_subtitle = text(more, f"expires in {left} s")
        else:
            self.answer(None)


class Confirm(Dialog[bool]):
    """A yes-or-no dialog. Enter does not say yes, since it also opens many things."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "accept"),
        Binding("n", "cancel"),
        Binding("space", "read_on(1)"),
        Binding("b", "read_on(-1)"),
    ]

    def __init__(self, title: str, body: Drawing | str, verb: str, *, expires: bool = True) -> None:
        super().__init__(title, body, ("y", verb), expires=expires)
        self._opened_at = inf

    def on_mount(self) -> None:
        self._opened_at = events.Event().time  # By the clock that keys are timed with.

    def on_resize(self) -> None:
        """Gives the text all the rows that the frame and the buttons leave, since it may be a diff."""
        for page in self.query(Page):
            page.styles.max_height = max(1, self.size.height - 4)

    def on_key(self, event: events.Key) -> None:
        """Ignores a yes that was typed before the dialog was shown."""
        if event.key == "y" and event.time < self._opened_at:
            event.stop()

    def action_accept(self) -> None:
        self.answer(True)

    def action_read_on(self, pages: int) -> None:
        for page in self.query(Page):
            page.turn(pages)


class ConfirmOrSkip(Confirm):
    """One question of several. It answers False to go on to the next, and None to stop."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("n", "skip")]
    _last_yes = -inf

    def on_key(self, event: events.Key) -> None:
        """Ignores a yes that is still held down from the question before."""
        if event.key == "y":
            if event.time - max(self._opened_at, self._last_yes) < REPEAT_SECONDS:
                event.stop()
            self._last_yes = event.time

    def compose_refusals(self) -> ComposeResult:
        yield Button(text(("n", KEY), " Skip"), id="skip", compact=True)
        yield Button(text(("esc", KEY), " Stop"), id="cancel", compact=True)

    def action_skip(self) -> None:
        self.answer(False)


class Prompt(Dialog[Answer]):
    """A dialog that asks for text. It stays open, with what was typed, until `read` accepts it."""

    AUTO_FOCUS = "Input"

    def __init__(
        self,
        title: str,
        body: Drawing | str,
        read: Callable[[str], Answer],
        *,
        value: str = "",
        verb: str = "Save",
        expires: bool = False,
    ) -> None:
        super().__init__(title, body, ("enter", verb), expires=expires)
        self._read, self._value = read, value

    def compose_answer(self) -> ComposeResult:
        yield Input(text(self._value).plain)
        yield Panel(id="complaint")

    def on_input_submitted(self) -> None:
        self.action_accept()

    def action_accept(self) -> None:
        try:
            self.answer(self._read(self.query_one(Input).value))
        except Problem as problem:
            self.query_one("#complaint", Panel).show(text((f"{problem.message} {problem.suggestion}", BAD)))


class Choice(Dialog[Answer]):
    AUTO_FOCUS = "Rows"

    def __init__(
        self, title: str, body: Drawing | str, options: Mapping[Answer, Content | str], verb: str = "Choose"
    ) -> None:
        super().__init__(title, body, ("enter", verb), expires=False)
        self._options = {value: text(label) if isinstance(label, str) else label for value, label in options.items()}
        self._rows: Rows[Answer] = Rows(lambda value: value, lambda value, _: self._options[value])

    def compose_answer(self) -> ComposeResult:
        yield self._rows

    def on_mount(self) -> None:
        self._rows.show(list(self._options))

    def on_rows_opened(self) -> None:
        self.action_accept()

    def action_accept(self) -> None:
        self.answer(self._rows.chosen)


class Reading(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("question_mark,q,enter", "cancel")]

    def __init__(self, title: str, body: Drawing) -> None:
        super().__init__(title, body, None, expires=False)


def phrase_prompt(title: str, consequence: str, phrase: str, verb: str) -> Prompt[bool]:
    def read(typed: str) -> bool:
        if typed.split() != phrase.split():
            raise Problem("CONFIRMATION_REQUIRED", "That is not the phrase.", f"Type {phrase}, in capitals.")
        return True

    return Prompt(title, f"{consequence}\n\nTo confirm, type: {phrase}", read, verb=verb, expires=True)
