"""The frame around the sections, and the refresh that keeps the one in view up to date."""

import asyncio
import time
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import ClassVar

from textual import events, on
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, HorizontalGroup, VerticalGroup
from textual.widgets import Footer

from self_evolve.errors import Problem
from self_evolve.ui import themes
from self_evolve.ui.controller import Controller
from self_evolve.ui.sections.section import Section
from self_evolve.ui.widgets.panel import Panel
from self_evolve.ui.widgets.tabs import Tabs
from self_evolve.ui.words import BAD, GOOD, MUTED, WARNING, text
from self_evolve.ui.worker import Workers
from self_evolve.workflows.status import Overview, overview

SECTIONS = ("Home", "Recommendations", "Activity", "Settings", "Report", "Lessons", "Guards", "Team")
REFRESH_SECONDS = 2.0
# Time alone ends a snooze and ages a date, with nothing stored.
_STALE_SECONDS = 60
_WARM_UP_SECONDS = 0.8
_QUIT_WAIT_SECONDS = 15
TYPE_AHEAD_SECONDS = 5.0


class ControlCenter(App[None]):
    CSS_PATH = "app.tcss"
    TITLE = "self-evolve"
    ENABLE_COMMAND_PALETTE = False
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (120, "wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "short"), (18, "tall")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(str(number), f"go('{name}')", show=False) for number, name in enumerate(SECTIONS, 1)),
        Binding("l", "learn", show=False),
        Binding("t", "turn_theme", show=False),
        Binding("x", "cancel_job", "Cancel"),
        Binding("question_mark", "help", "Help"),
        Binding("q", "quit", "Quit"),
        Binding("ctrl+c", "interrupt", show=False),
    ]

    def __init__(self, workers: Workers, theme: str | None = None, *, is_sample: bool = False) -> None:
        first = themes.first_theme(theme)
        super().__init__(ansi_color=True if first == themes.PLAIN.name else None)
        for one in (themes.DARK, themes.LIGHT, themes.PLAIN):
            self.register_theme(one)
        self.theme, self.animation_level = first, "none"
        self.controller = Controller(self, workers, self.read_again)
        self._is_sample = is_sample
        self._tabs, self._state, self._body = Tabs(SECTIONS, id="sections"), Panel(id="state"), Container(id="body")
        self._sections: dict[str, Section] = {}
        self._last_read: dict[str, tuple[Overview, float]] = {}
        self._reading = asyncio.Lock()
        self._turned_at = 0.0

    def compose(self) -> ComposeResult:
        with HorizontalGroup(id="top"):
            yield Panel(id="name")
            yield self._tabs
            yield self._state
        yield self._body
        with VerticalGroup():
            yield self.controller.progress
            yield self.controller.notice
            yield Footer(compact=True)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.controller.keyboard.enqueue(event)
        else:
            await super().on_event(event)

    async def _pass_on(self, event: events.Event) -> None:
        """Hands a key on. One that is typed ahead waits for the section's rows, or it would find nothing to act on."""
        if not (isinstance(event, events.Key) and event.key in self._bindings.key_to_bindings):
            while self._is_loading and time.monotonic() < self._turned_at + TYPE_AHEAD_SECONDS:
                await asyncio.sleep(0.02)
        await super().on_event(event)

    @property
    def _is_loading(self) -> bool:
        return len(self.screen_stack) == 1 and (self._tabs.current not in self._sections or self.section.is_loading)

    async def on_mount(self) -> None:
        self.query_one("#name", Panel).show(text("self-evolve"))
        for number, name in enumerate(SECTIONS, 1):
            self._tabs.label(name, f"{number} {name}")
        await self._show_section()
        self.run_worker(self.controller.keyboard.dispatch(self._pass_on))
        self.set_interval(REFRESH_SECONDS, self._refresh_quietly)
        self.set_timer(_WARM_UP_SECONDS, self._warm_up)
        if self._is_sample:
            self.controller.tell(
                "This is a made-up history in a scratch home. Try anything: nothing of yours changes.", MUTED
            )

    def _warm_up(self) -> None:
        """Loads what the first review needs while the person is still reading Home."""
        self.controller.workers.reviewing.start("self_evolve.workflows.detail")
        self.run_worker(partial(import_module, "self_evolve.ui.sections.recommendations"), thread=True)

    def on_unmount(self) -> None:
        self.workers.cancel_all()
        self.controller.workers.close()

    @property
    def section(self) -> Section:
        return self._sections[self._tabs.current]

    @on(Tabs.Changed)
    async def _turn_to_section(self, event: Tabs.Changed) -> None:
        self.controller.clear_notice_from_before(event.at)
        await self._show_section()

    async def _show_section(self) -> None:
        """Shows the chosen section, loading it on first use, which keeps the first paint quick."""
        name, self._turned_at = self._tabs.current, time.monotonic()
        if name not in self._sections:
            new = getattr(import_module(f"self_evolve.ui.sections.{name.lower()}"), name)(self.controller)
            await self._body.mount(new)
            self._sections[name] = new  # Only now, or a refresh could fill it before it has its parts.
        for other, section in self._sections.items():
            section.display = other == name
        self._sections[name].take_focus()
        self.run_worker(self.read_again())

    def _refresh_quietly(self) -> None:
        if not self._reading.locked() and len(self.screen_stack) == 1:
            self.run_worker(self.read_again(quietly=True))

    async def read_again(self, *, quietly: bool = False) -> None:
        """Reads the state again. `quietly` is for a refresh in the background, in which nothing may move."""
        async with self._reading:
            try:
                self.controller.overview = now = await self.controller.workers.reading.call(overview)
                self._show_state(now)
                name = self._tabs.current
                read, when = self._last_read.get(name, (None, 0.0))
                if name in self._sections and (not quietly or read != now or time.time() - when > _STALE_SECONDS):
                    self._last_read[name] = (now, time.time())
                    await self._sections[name].read(now, quietly=quietly)
            except Problem as problem:
                self._state.show(text(("● Unreadable", BAD)))
                if not quietly:
                    self.controller.show_problem(problem)

    def _show_state(self, now: Overview) -> None:
        status = now.status
        waiting = f" ({status.awaiting_decision:,})" if status.awaiting_decision else ""
        self._tabs.label("Recommendations", f"2 Recommendations{waiting}")
        if now.settings is None or status.emergency_stop:
            state = "Stopped" if now.settings else "Purged" if status.state == "purged" else "Damaged"
            self._state.show(text((f"● {state}", f"bold {BAD}")))
        else:
            self._state.show(text(("● On", GOOD) if status.automatic else ("○ Off", WARNING)))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return self.controller.job is not None if action == "cancel_job" else True

    def action_go(self, name: str) -> None:
        self._tabs.go_to(name)

    def action_learn(self) -> None:
        from self_evolve.ui.learning import begin_learning

        self.controller.act(lambda: begin_learning(self.controller))

    def action_choose_model(self) -> None:
        from self_evolve.ui.learning import choose_model

        self.controller.act(lambda: choose_model(self.controller))

    def action_cancel_job(self) -> None:
        self.controller.cancel_job()

    def action_turn_theme(self) -> None:
        if self.theme == themes.PLAIN.name:
            self.controller.tell("NO_COLOR is set, so the terminal's own colours are used.", WARNING)
        else:
            self.theme = (themes.LIGHT if self.current_theme.dark else themes.DARK).name

    def action_help(self) -> None:
        from self_evolve.ui.dialogs import Reading
        from self_evolve.ui.help import keys

        self.run_worker(self.controller.ask(Reading("Keys", keys)))

    async def action_interrupt(self) -> None:
        self.controller.cancel_job() if self.controller.job else await self.action_quit()

    async def action_quit(self) -> None:
        async def leave() -> None:
            # A decision that was confirmed just before is carried out first.
            with suppress(TimeoutError):
                await asyncio.wait_for(self.controller.writing.acquire(), _QUIT_WAIT_SECONDS)
            self.exit()

        self.run_worker(leave())
