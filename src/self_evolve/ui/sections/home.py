"""The Home section: the status, the one next action, and the lessons that are nearly ready."""

import asyncio
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from typing import ClassVar, NamedTuple

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, VerticalScroll
from textual.content import Content

from self_evolve.hosts.names import HOSTS
from self_evolve.text.sentences import counted, listed
from self_evolve.ui.controller import Controller
from self_evolve.ui.sections.section import Section
from self_evolve.ui.widgets.page import Fitted
from self_evolve.ui.widgets.panel import Panel
from self_evolve.ui.words import BAD, GOOD, KEY, MUTED, WARNING, Piece, hanging, lines, text
from self_evolve.workflows.status import Overview


class Step(NamedTuple):
    words: str
    action: str = ""
    """The action that takes the step. Empty for what has to be done outside the control center."""
    setting: str = ""


_REMEDIES = {
    "emergency-stop": Step("Lift Emergency Stop", setting="Emergency Stop"),
    "breaker": Step("Go on after faults", setting="Go on after faults…"),
    "project-excluded": Step("Include this project", setting="This project"),
    "off": Step("Turn automatic recommendations On", setting="Automatic recommendations"),
    "permission-revoked": Step("Grant the permission again", setting="Observations"),
    "budget": Step("Wait, or raise the budget", setting="Model calls an hour"),
    "quiet-hours": Step("Wait, or change the quiet hours", setting="Quiet hours"),
    "purged": Step("Reinitialize", setting="Reinitialize…"),
    "corrupt": Step("Restore a backup, or reinitialize", setting="Reinitialize…"),
}
_STATES = {
    "not-validated": "Not set up",
    "awaiting-decision": "Running",
    "ready": "Running",
    "emergency-stop": "Stopped",
    "breaker": "Stopped",
    "corrupt": "Damaged",
}
_CALM = ("ready", "awaiting-decision", "working")


class Home(Section):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "take_step", "Next step"),
        Binding("l", "app.learn", "Learn"),
        Binding("m", "app.choose_model", "Model"),
        Binding("j", "scroll_by(1)", "Scroll", key_display="↑↓"),
        Binding("k", "scroll_by(-1)", show=False),
    ]

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._welcome, self._status = Fitted("Welcome", id="welcome"), Fitted("Status", id="status")
        self._step = _Next(self.action_take_step)
        self._friction = Fitted("Friction per 100 typed turns", id="friction")
        self._outcomes = Fitted("What your changes did", id="outcomes")
        self._coming = Fitted("Lessons on their way", id="coming")
        self._page = VerticalScroll()

    def compose(self) -> ComposeResult:
        with self._page:
            yield self._welcome
            yield self._step
            with Container(id="panels"):
                yield from (self._status, self._friction, self._outcomes, self._coming)

    def take_focus(self) -> None:
        self._page.focus()

    async def read(self, now: Overview, *, quietly: bool) -> None:
        self.set_class(now.is_first_run, "first-run")
        self.set_class(bool(now.settings) and not now.is_first_run, "has-history")
        self._welcome.draw(partial(_welcome, now))
        self._status.draw(lambda width: lines(_status(now, width)))
        step = _next_step(now)
        self._step.show(text(("Next  ", MUTED), (step.words, "bold"), ("  enter" * any(step[1:]), KEY)))
        if self.has_class("has-history"):
            history = await asyncio.to_thread(import_module, "self_evolve.ui.history")
            panels = (self._friction, self._outcomes, self._coming)
            await history.draw_history(self.controller.workers.reading, *panels, 7 if self.size.height > 30 else 3)

    def action_scroll_by(self, step: int) -> None:
        self._page.scroll_relative(y=step, animate=False)

    async def action_take_step(self) -> None:
        if self.controller.overview:
            step = _next_step(self.controller.overview)
            self.controller.wanted_setting = step.setting
            if action := step.action or (step.setting and "go('Settings')"):
                await self.app.run_action(action)
            else:
                self.controller.tell(f"That is done outside the control center. {step.words}", WARNING)


class _Next(Panel):
    ALLOW_SELECT = False

    def __init__(self, take: Callable[[], object]) -> None:
        super().__init__(id="next")
        self._take = take

    def on_click(self) -> None:
        self.call_later(self._take)


def _next_step(now: Overview) -> Step:
    status = now.status
    if status.next_step == "self-evolve review":
        return Step(f"Review {counted(status.awaiting_decision, 'recommendation')}", "go('Recommendations')")
    if status.next_step == "self-evolve inbox":
        return Step("See the recommendations so far", "go('Recommendations')")
    if status.next_step == "self-evolve learn":
        is_chosen = now.settings and now.settings.model_spec
        return Step("Learn from your history" if is_chosen else "Choose a model, and learn", "learn")
    if status.state == "not-validated":
        return Step(f"To keep learning in the background, run: {status.next_step}")
    return _REMEDIES.get(status.state, Step(f"In a terminal, run: {status.next_step}"))


def _status(now: Overview, width: int) -> Iterator[Content]:
    def row(label: str, *value: Piece) -> Content:
        return hanging(text((f"{label:<12}", MUTED)), text(*value), width)

    status, settings = now.status, now.settings
    state = _STATES.get(status.state, status.state.replace("-", " ").capitalize())
    tone = GOOD if status.state in _CALM else BAD if state == "Stopped" or not settings else WARNING
    if settings:
        yield row("Preference", "Automatic recommendations ", ("On", GOOD) if status.automatic else ("Off", WARNING))
    yield row("State", (f"{state}. ", tone), status.reason)
    yield from (row("Also", blocker.reason) for blocker in status.blockers[1:])
    yield from (row("Note", (note, WARNING)) for note in status.notes)
    if now.agent_shell:
        limited = f"{now.agent_shell} shows that this is an agent's shell. To decide, open it in your own terminal."
        yield row("Limited", (limited, WARNING))
    if settings:
        yield row("Model", status.model or "")
        calls, drafts = (
            f"{now.calls_used} of {settings.calls_per_hour}",
            f"{now.drafts_used} of {settings.drafts_per_day}",
        )
        yield row("Budget", f"{calls} calls this hour, {drafts} drafts today")


def _welcome(now: Overview, width: int) -> Content:
    is_chosen = bool(now.settings and now.settings.model_spec)
    model = f"The model is {now.status.model}." if is_chosen else "Choose a model: a login that you have, or offline."
    steps = {"m": model, "l": "Learn from your history.", "2": "Review. Nothing is written until you approve it."}
    about = (
        f"self-evolve reads the history of {listed([*HOSTS.values()])}, finds what you keep "
        "correcting, and proposes a small change for it: a line, a skill or a guard."
    )
    return lines([about, "", *(hanging(text((f" {key}  ", KEY)), text(step), width) for key, step in steps.items())])
