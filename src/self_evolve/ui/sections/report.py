"""The Report section: where the agents' time went, for one period."""

import asyncio
import time
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup

from self_evolve.control import values
from self_evolve.errors import Problem
from self_evolve.report import records
from self_evolve.text.paths import short_path, with_short_paths
from self_evolve.ui.controller import Controller
from self_evolve.ui.decisions import draft_and_open
from self_evolve.ui.dialogs import Choice, Prompt
from self_evolve.ui.report_page import report_page
from self_evolve.ui.sections.section import Section
from self_evolve.ui.widgets.page import Page
from self_evolve.ui.widgets.progress import Progress
from self_evolve.ui.widgets.tabs import Tabs
from self_evolve.ui.words import ACCENT, BAD, MUTED, flat, text
from self_evolve.workflows.report import report
from self_evolve.workflows.status import Overview

_ALL = "All"
_PERIODS = {"7 days": "7d", "30 days": "30d", "90 days": "90d", _ALL: "all"}
_USUAL = "30 days"
_FRESH_SECONDS = 60
_NO_HISTORY = (
    "No sessions were found. If a host keeps its files elsewhere, set its own variable, "
    "such as CLAUDE_CONFIG_DIR or CODEX_HOME."
)
_PAGES = {"full": "Everything, for yourself", "redacted": "No quotes, paths or names, to pass on"}


class Report(Section):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "turn(-1)", show=False, priority=True),
        Binding("right", "turn(1)", "Period", key_display="←→", priority=True),
        Binding("space", "read_on(1)", "Scroll", key_display="↑↓ space"),
        Binding("b", "read_on(-1)", show=False),
        Binding("o", "open", "Act on one"),
        Binding("h", "write_page", "Write as HTML"),
    ]

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._periods, self._page, self._progress = Tabs(list(_PERIODS), first=_USUAL), Page(), Progress()
        self._found: dict[str, records.Report | Problem] = {}
        self._fresh: set[str] = set()
        self._basis: tuple[object, float] = (None, 0.0)
        self._reading = asyncio.Lock()
        self._may_widen = True

    def compose(self) -> ComposeResult:
        with HorizontalGroup(classes="filters"):
            yield self._periods
        yield self._page.add_class("framed")
        yield self._progress

    def take_focus(self) -> None:
        self._page.focus()

    async def read(self, now: Overview, *, quietly: bool) -> None:
        """Starts on the report, which takes seconds, so no refresh starts it or waits for it."""
        if not quietly:
            stamp, when = self._basis
            if stamp != now.stamp or time.time() - when > _FRESH_SECONDS:
                self._basis, self._fresh = (now.stamp, time.time()), set()
            self._draw()
            self.run_worker(self._load())

    def on_tabs_changed(self, event: Tabs.Changed) -> None:
        event.stop()
        self._may_widen = False
        self._page.scroll_home(animate=False, immediate=True)
        self._draw()
        self.run_worker(self._load())

    async def _load(self) -> None:
        async with self._reading:
            while (period := self._periods.current) not in self._fresh:
                self._fresh.add(period)
                self._found[period] = found = await self._report_on(period)
                if self._may_widen and isinstance(found, records.Report) and not found.turns:
                    self._periods.go_to(_ALL)
                self._may_widen = False
                self._draw()

    async def _report_on(self, period: str) -> records.Report | Problem:
        self._progress.begin("Reporting")
        self._progress.display = True
        try:
            since = values.since(_PERIODS[period])
            return await self.controller.workers.reporting.call(report, since, progress=self._progress.advance)
        except Problem as problem:
            return problem
        finally:
            self._progress.display = False

    def _draw(self) -> None:
        self.refresh_bindings()
        found = self._found.get(self._periods.current)
        if isinstance(found, records.Report) and found.turns:
            self._page.body.draw(partial(report_page, found))
            return
        if found is None:
            said = text(("Reading your history. It needs no model, and stores nothing.", MUTED))
        elif isinstance(found, Problem):
            said = text((with_short_paths(f"{found.message} Next: {found.suggestion}"), BAD))
        elif self._periods.current == _ALL:
            said = text(_NO_HISTORY)
        else:
            said = text("No sessions were found in that time. Press → for a longer one.")
        self._page.body.draw(lambda _: said)

    def action_turn(self, step: int) -> None:
        self._periods.turn(step)

    def action_read_on(self, pages: int) -> None:
        self._page.turn(pages)

    def _actionable(self) -> list[records.Costly]:
        found = self._found.get(self._periods.current)
        costliest = found.costliest if isinstance(found, records.Report) else []
        return [one for one in costliest if one.recommendation or one.lesson]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return bool(self._actionable()) if action == "open" else True

    def action_open(self) -> None:
        self.controller.act(self._open)

    async def _open(self) -> str | None:
        """Does here what the chosen line's command would do in a terminal."""
        options = {
            one: text(("Review  " if one.recommendation else "Draft   ", ACCENT), flat(one.title))
            for one in self._actionable()
        }
        if not (chosen := await self.controller.ask(Choice("Act on which?", "", options))):
            return None
        if chosen.recommendation is None:
            return await draft_and_open(self.controller, chosen.lesson or "")
        await self.controller.open_recommendation(chosen.recommendation)
        return None

    def action_write_page(self) -> None:
        self.controller.act(self._write_page)

    async def _write_page(self) -> None:
        controller, since = self.controller, values.since(_PERIODS[self._periods.current])

        async def writing(path: Path, *, redact: bool) -> str:
            await controller.workers.job.call(
                report, since, html=path, redact=redact, progress=controller.progress.advance
            )
            return f"Wrote {short_path(str(path.absolute()))}. Open it in a browser."

        controller.require_no_job()
        if not (kind := await controller.ask(Choice("What should the page show?", "", _PAGES, "Go on"))):
            return
        about = "One HTML file with charts. Only an earlier report is ever replaced."
        prompt = Prompt("Write it where?", about, _as_path, value="~/self-evolve-report.html", verb="Write")
        if path := await controller.ask(prompt):
            controller.start_job("Writing the page", partial(writing, path, redact=kind == "redacted"))


def _as_path(typed: str) -> Path:
    try:
        return Path(typed.strip()).expanduser()
    except RuntimeError as error:
        raise Problem("INVALID_FLAG", "That home folder does not exist.", "Start with ~/ for your own.") from error
