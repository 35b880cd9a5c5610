"""The controller that the sections share: the workers, the line of notices, dialogs, and the one long job."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, TypeVar

from textual.app import App
from textual.worker import Worker

from self_evolve.errors import Problem
from self_evolve.text.paths import with_short_paths
from self_evolve.ui.keyboard import Keyboard
from self_evolve.ui.widgets.panel import Panel
from self_evolve.ui.widgets.progress import Progress
from self_evolve.ui.words import BAD, GOOD, MUTED, WARNING, text
from self_evolve.ui.worker import Given, Result, Workers

if TYPE_CHECKING:
    from self_evolve.ui.dialogs import Dialog
    from self_evolve.workflows.status import Overview

Answer = TypeVar("Answer")
Flow = Callable[[], Awaitable[str | None]]
"""An action that the person began. It returns what to tell them."""

_MARKS = {GOOD: "✓ ", BAD: "✗ ", WARNING: "! "}
# What these commands print is on screen already.
_ON_SCREEN = ("self-evolve review", "self-evolve inbox")


class Controller:
    def __init__(self, app: App[None], workers: Workers, read_again: Callable[[], Awaitable[None]]) -> None:
        self.app, self.workers, self.read_again = app, workers, read_again
        self.keyboard = Keyboard(app)
        self.overview: Overview | None = None
        self.notice, self.progress = Panel(id="notice"), Progress()
        self.notice.display = False
        self.job: Worker[None] | None = None
        self.wanted_setting = ""
        """The label of the row that Settings is to open on."""
        self.wanted_recommendation = ""
        """The id of the one that Recommendations is to open on."""
        self.writing = asyncio.Lock()
        self._asking = asyncio.Lock()
        self._is_acting, self._tone, self._told_at = False, GOOD, 0.0

    def tell(self, message: str, tone: str = GOOD) -> None:
        self.notice.show(text((_MARKS.get(tone, "") + message, tone)))
        self.notice.display, self._tone, self._told_at = bool(message), tone, time.monotonic()

    def clear_notice_from_before(self, moment: float) -> None:
        """A step that leads to another section may tell its result before that section is shown."""
        if self._told_at <= moment:
            self.tell("")

    async def tell_of_no_change(self, message: str) -> None:
        await self.read_again()
        self.tell(message, MUTED)

    def clear_warning(self) -> None:
        """Clears a warning, since it was about a row that the person has left."""
        if self._tone == WARNING:
            self.tell("")

    def show_problem(self, problem: Problem) -> None:
        has_step = problem.suggestion and not problem.suggestion.startswith(_ON_SCREEN)
        self.tell(with_short_paths(problem.message + f" Next: {problem.suggestion}" * bool(has_step)), BAD)

    async def reporting(self, reading: Awaitable[None]) -> None:
        try:
            await reading
        except Problem as problem:
            self.show_problem(problem)

    async def ask(self, dialog: "Dialog[Answer]") -> Answer | None:
        async with self._asking:
            answer = await self.app.push_screen_wait(dialog)
        if dialog.has_expired:
            message = "The confirmation ran out after 60 seconds."
            raise Problem("CONFIRMATION_EXPIRED", message, "Try it again.", consequence="Nothing was changed.")
        return answer

    async def ask_when_idle(self, dialog: "Dialog[Answer]") -> Answer | None:
        """Asks a job's question, which can come at any moment, once no key is on its way to something else."""
        self.progress.advance("A question follows when you have finished typing")
        while self.keyboard.is_in_use or self._asking.locked():
            await asyncio.sleep(0.1)
        self.progress.advance("Asking you")
        return await self.ask(dialog)

    async def change(
        self, workflow: Callable[Given, Result], *arguments: Given.args, **options: Given.kwargs
    ) -> Result:
        self.tell("Working…", MUTED)
        async with self.writing:
            return await self.workers.deciding.call(workflow, *arguments, **options)

    async def open_recommendation(self, recommendation: str) -> None:
        self.wanted_recommendation = recommendation
        await self.app.run_action("go('Recommendations')")

    def act(self, flow: Flow) -> None:
        async def acting() -> None:
            try:
                await self._run(flow)
            finally:
                self._is_acting = False

        if self._is_acting:
            return self.tell("Still working on the last step. Try again in a moment.", WARNING)
        self._is_acting = True
        self.workers.deciding.start("self_evolve.workflows.decide")
        self.app.run_worker(acting())
        return None

    def require_no_job(self) -> None:
        if self.job:
            raise Problem("BUSY", f"{self.progress.title} is still running.", "Wait, or press x to cancel it.")

    def start_job(self, title: str, flow: Flow) -> None:
        """Starts long work, which goes on while the person looks around."""

        async def working() -> None:
            try:
                await self._run(flow)
            finally:
                self._set_job(None)

        self.progress.begin(title)
        self._set_job(self.app.run_worker(working()))

    def cancel_job(self) -> None:
        if self.job:
            self.job.cancel()
            self.tell("Cancelled. What was finished is kept.", WARNING)

    def _set_job(self, job: "Worker[Any] | None") -> None:
        self.job = job
        self.progress.display = job is not None
        if self.app.is_running:
            self.app.screen_stack[0].refresh_bindings()

    async def _run(self, flow: Flow) -> None:
        """Runs the flow, brings the screen up to date, and then shows the result."""
        self.tell("")
        try:
            done = await flow()
        except Problem as problem:
            await self.read_again()
            self.show_problem(problem)
        else:
            if done:
                await self.read_again()
                self.tell(done)
