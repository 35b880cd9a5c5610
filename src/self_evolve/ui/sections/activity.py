"""The Activity section: what has happened, and what is wrong."""

import time
from typing import ClassVar, get_args

from textual.binding import Binding, BindingType
from textual.content import Content

from self_evolve.text.times import ago
from self_evolve.ui.controller import Controller
from self_evolve.ui.sections.filtered import UNUSABLE, Filtered
from self_evolve.ui.widgets.rows import Rows
from self_evolve.ui.words import ACCENT, BAD, GOOD, MUTED, flat, lines, text
from self_evolve.workflows.activity import ActivityEntry, Diagnostic, Topic, activity_entries, diagnostics
from self_evolve.workflows.status import Overview

_ALL, _DIAGNOSTICS = "All", "Diagnostics"

Line = ActivityEntry | Diagnostic


class Activity(Filtered[Line]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "turn(-1)", show=False),
        Binding("right", "turn(1)", "Filter", key_display="←→"),
        Binding("slash", "search", "Search"),
    ]

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller, [_ALL, *get_args(Topic), _DIAGNOSTICS], Rows(_key, _row))
        self._happenings: list[ActivityEntry] | None = None
        self._diagnostics: list[Diagnostic] | None = None

    @property
    def is_loading(self) -> bool:
        return self._happenings is None

    async def read(self, now: Overview, *, quietly: bool) -> None:
        self._happenings = await self.controller.workers.reading.call(activity_entries) if now.settings else []
        self.fill()

    def on_tabs_changed(self, _: object) -> None:
        if self.filters.current == _DIAGNOSTICS:
            self.run_worker(self.controller.reporting(self._diagnose()))

    async def _diagnose(self) -> None:
        """Runs the health check. Only on request, since it walks through every host's history."""
        self._diagnostics = await self.controller.workers.reviewing.call(diagnostics)
        self.fill()

    def fill(self) -> None:
        topic = self.filters.current
        if topic == _DIAGNOSTICS:
            self.show_rows(
                [one for one in self._diagnostics or [] if self.matches(one.subject, one.message)], "Looking…"
            )
            return
        found = [one for one in self._happenings or [] if topic in (_ALL, one.topic)]
        nothing = "Nothing has happened yet. Press l to learn from your history." if topic == _ALL else "Nothing here."
        if self.controller.overview and not self.controller.overview.settings:
            nothing = UNUSABLE
        self.show_rows(
            [one for one in found if self.matches(one.message, one.recommendation, "automatic" * one.automatic)],
            "Loading…" if self._happenings is None else nothing,
        )

    def on_rows_moved(self) -> None:
        line = self.rows.chosen
        self.page.body.draw(lambda _: _in_full(line) if line else text())


def _key(line: Line) -> tuple[object, str]:
    return (line.at if isinstance(line, ActivityEntry) else line.subject, line.message)


def _row(line: Line, _width: int) -> Content:
    if isinstance(line, Diagnostic):
        return text(("✗ ", BAD) if line.is_wrong else ("✓ ", GOOD), (f"{line.subject:<13}", ACCENT), flat(line.message))
    return text(
        (f"{ago(line.at):>10}  ", MUTED),
        (f"{line.topic:<11}", BAD if line.topic == "Faults" else ACCENT),
        flat(line.message),
        (" (automatic)" * line.automatic, MUTED),
    )


def _in_full(line: Line) -> Content:
    if isinstance(line, Diagnostic):
        return text((f"{line.subject}: ", "bold"), line.message)
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(line.at))
    by = "by automatic work" if line.automatic else "at your request"
    return lines([line.message, text((" · ".join(filter(None, [when, by, line.recommendation])), MUTED))])
