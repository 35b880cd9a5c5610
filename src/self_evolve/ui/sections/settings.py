"""The Settings section: every stored choice, with what it means."""

from functools import partial
from typing import NamedTuple

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container, Vertical
from textual.content import Content

from self_evolve.control.settings import Settings as Stored
from self_evolve.text.paths import short_path
from self_evolve.text.sentences import counted
from self_evolve.ui import setting_changes as changes
from self_evolve.ui.controller import Controller, Flow
from self_evolve.ui.learning import choose_model
from self_evolve.ui.sections.section import Section
from self_evolve.ui.widgets.page import Page
from self_evolve.ui.widgets.rows import Rows
from self_evolve.ui.words import ACCENT, BAD, GOOD, MUTED, WARNING, Piece, flat, lines, text
from self_evolve.workflows.status import Overview

_PERMISSIONS = {
    "observations": ("Observations", "Keep a record of each piece of friction."),
    "excerpts": ("Excerpts", "Keep short excerpts of your words, with secrets scrubbed, as evidence."),
    "cross-repo": ("Across projects", "Let one lesson draw on several projects, and so become a global change."),
}
_BUDGETS = {
    "calls_per_hour": ("Model calls an hour", "The most that automatic work may make. With 0 it only reads offline."),
    "drafts_per_day": ("Drafts a day", "The most recommendations that automatic work may draft."),
    "quiet_hours": ("Quiet hours", "No automatic work in these local hours, such as 22:00-07:00. Or off."),
}
_RETENTION = {
    "evidence_days": ("Evidence", "day", "Days to keep excerpts, and the counts for each turn."),
    "lesson_days": ("Lessons", "day", "Days to keep a lesson after it last came up."),
    "decision_days": ("Decisions", "day", "Days to keep decided recommendations, and the activity."),
    "export_hours": ("Exports", "hour", "Hours to keep exported files."),
}


class Setting(NamedTuple):
    label: str
    value: Piece
    about: str
    change: Flow
    unavailable: str = ""
    group: str = ""
    """The heading of its group, on the group's first setting."""


class Settings(Section):
    BINDINGS = [Binding("enter", "change", "Change", priority=True)]  # noqa: RUF012

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.rows: Rows[Setting] = Rows(lambda setting: setting.label, _row)
        self._page = Page()
        self._page.can_focus = False

    def compose(self) -> ComposeResult:
        with Container(classes="panes"):
            with Vertical(classes="list framed"):
                yield self.rows
            yield self._page.add_class("framed")

    def take_focus(self) -> None:
        self.rows.focus()

    @property
    def is_loading(self) -> bool:
        return not self.rows.rows

    async def read(self, now: Overview, *, quietly: bool) -> None:
        groups = (
            _groups(self.controller, now, now.settings)
            if now.settings
            else {"Data": _recovery_settings(self.controller, now)}
        )
        self.rows.show(
            [one._replace(group="" if n else name) for name, group in groups.items() for n, one in enumerate(group)]
        )
        if wanted := self.controller.wanted_setting:
            self.controller.wanted_setting = ""
            self.rows.choose(next((n for n, one in enumerate(self.rows.rows) if one.label == wanted), 0))
        self.on_rows_moved()

    def on_rows_moved(self) -> None:
        if setting := self.rows.chosen:
            self._page.border_title = text(setting.label)
            why_not = [text((f"Unavailable: {setting.unavailable}", WARNING))] if setting.unavailable else []
            self._page.body.draw(lambda _: lines([setting.about, *why_not]))

    def on_rows_opened(self) -> None:
        self.action_change()

    def action_change(self) -> None:
        if (setting := self.rows.chosen) and setting.unavailable:
            self.controller.tell(f"{setting.label.rstrip('…')} is unavailable. {setting.unavailable}", WARNING)
        elif setting:
            self.controller.act(setting.change)


def _row(setting: Setting, _width: int) -> Content:
    label = (f"{setting.label:<27}", MUTED if setting.unavailable else "")
    return text((f"{setting.group:<13}", ACCENT), label, setting.value)


def _groups(controller: Controller, now: Overview, stored: Stored) -> dict[str, list[Setting]]:
    used = {"calls_per_hour": f"  ({now.calls_used} used)", "drafts_per_day": f"  ({now.drafts_used} used)"}
    return {
        "Switches": _switches(controller, now, stored),
        "Permissions": [
            Setting(
                label,
                ("Revoked", BAD) if name in stored.revoked else ("Granted", GOOD),
                f"{about} Revoking this deletes what it covered.",
                partial(changes.set_permission, controller, name, granted=name in stored.revoked),
            )
            for name, (label, about) in _PERMISSIONS.items()
        ],
        "Drafting": [
            Setting(
                "Model",
                flat(now.status.model or ""),
                "What reads your history and drafts. Offline, nothing leaves this machine.",
                partial(choose_model, controller),
            ),
            Setting(
                "Folder for skills",
                flat(short_path(stored.creation_root)) if stored.creation_root else ("not chosen", MUTED),
                "The folder that new global skills go in.",
                partial(changes.choose_creation_root, controller),
            ),
        ],
        "Budgets": [
            Setting(
                label,
                f"{getattr(stored, name)}{used.get(name, '')}" or ("none", MUTED),
                about,
                partial(changes.set_budget, controller, label, about, name, getattr(stored, name)),
            )
            for name, (label, about) in _BUDGETS.items()
        ],
        "Retention": [
            Setting(
                label,
                counted(getattr(stored, name), unit),
                about,
                partial(changes.set_retention, controller, label, about, name, getattr(stored, name)),
            )
            for name, (label, unit, about) in _RETENTION.items()
        ],
        "Data": [
            Setting(
                "Export…", "", "Write stored data to a private JSON file.", partial(changes.export_data, controller)
            ),
            Setting(
                "Purge some data…", "", "Delete a part for good. Skills stay.", partial(changes.purge_some, controller)
            ),
            Setting(
                "Go on after faults…",
                ("stopped", BAD) if stored.breaker_open else "",
                "Repeated faults stop automatic work and Apply, until you let them go on.",
                partial(changes.reset_breaker, controller),
                "" if stored.breaker_open else "Nothing is stopped.",
            ),
            *reversed(_recovery_settings(controller, now)),
        ],
    }


def _switches(controller: Controller, now: Overview, stored: Stored) -> list[Setting]:
    is_excluded = any(blocker.state == "project-excluded" for blocker in now.status.blockers)
    return [
        Setting(
            "Automatic recommendations",
            ("On", GOOD) if stored.automatic else ("Off", WARNING),
            "Whether new activity is read in the background. What you do while this is Off is never read.",
            partial(changes.turn_automatic, controller, on=not stored.automatic),
        ),
        Setting(
            "This project",
            ("Excluded", WARNING) if is_excluded else ("Included", GOOD),
            f"Whether to learn from the project that {short_path(now.folder)} is in.",
            partial(changes.set_included, controller, included=is_excluded),
        ),
        Setting(
            "Emergency Stop",
            ("On", BAD) if now.status.emergency_stop else "Off",
            "Blocks automatic work and Apply at once. Reject and Undo still work.",
            partial(changes.set_emergency_stop, controller, engaged=not stored.emergency_stop),
            "SELF_EVOLVE_KILL is set. Unset it to lift the stop." if stored.stopped_by_variable else "",
        ),
    ]


def _recovery_settings(controller: Controller, now: Overview) -> list[Setting]:
    """Returns the rows that work even when the state cannot be opened."""
    return [
        Setting(
            "Reinitialize…",
            "",
            "Start again with the defaults. " + ("" if now.settings else now.status.reason),
            partial(changes.reinitialize, controller),
            "The data is neither purged nor damaged." if now.settings else "",
        ),
        Setting(
            "Purge everything…",
            "",
            "Delete all stored data, and stop until you reinitialize. Skills stay.",
            partial(changes.purge_everything, controller),
        ),
    ]
