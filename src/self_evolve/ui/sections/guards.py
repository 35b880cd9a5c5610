"""The Guards section: this project's guards, what each has done, and those that await acceptance."""

from collections.abc import Iterator
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content

from self_evolve.text.sentences import counted
from self_evolve.ui.controller import Controller
from self_evolve.ui.decisions import apply_proposed
from self_evolve.ui.sections.browser import LinkedBrowser
from self_evolve.ui.widgets.rows import Rows, with_tail
from self_evolve.ui.words import BAD, GOOD, MUTED, WARNING, flat, labelled, lines, text
from self_evolve.workflows import guards
from self_evolve.workflows.guards import Listed, Standing
from self_evolve.workflows.inbox import sync_draft_files
from self_evolve.workflows.status import Overview

_ABOUT = (
    "A guard stops a tool call that breaks a rule, and tells the agent why.\n\n"
    "To make one from a rule, press f on its recommendation.\n"
    "To give the pattern yourself: self-evolve guard add --help"
)
_STANDINGS: dict[Standing, tuple[str, str, str]] = {
    "in-force": ("in force", GOOD, "It is in force."),
    "lifted": ("lifted", WARNING, "Emergency Stop has lifted it."),
    "not-accepted": ("not accepted", WARNING, "It is in the project's file, and stops nothing until you accept it."),
    "not-in-file": ("not in the file", WARNING, "You accepted it, but the project's file no longer has it."),
    "invalid": ("invalid", BAD, "It is no valid guard. Mend it in .self-evolve/guards.toml."),
}


class Guards(LinkedBrowser[Listed]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("a", "accept", "Accept"),
        Binding("r", "remove", "Remove"),
        Binding("o", "open", "Open its recommendation"),
    ]

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller, ["In this project"], Rows(lambda one: (one.id, one.title), _row), _ABOUT)

    async def read(self, now: Overview, *, quietly: bool) -> None:
        async def with_new_ones() -> list[Listed]:
            await self.controller.workers.reading.call(sync_draft_files)
            return await self.controller.workers.reading.call(guards.known_guards)

        await self.load(now, with_new_ones)

    def words_in(self, row: Listed) -> list[str]:
        return [row.id, row.title, row.say]

    def if_empty(self) -> str:
        return "This project has no guard."

    def page_of(self, row: Listed, width: int) -> Content:
        _, tone, standing = _STANDINGS[row.state]
        facts = (labelled(label, value, width) for label, value in _facts(row) if value)
        return lines([text((flat(row.title), "bold")), text((standing, tone)), "", *facts])

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        row = self.rows.chosen
        allowed = {
            "accept": row and row.state == "not-accepted" and row.recommendation,
            "remove": row and row.state != "invalid",
            "open": row and row.recommendation,
        }
        return bool(allowed.get(action, True))

    def action_accept(self) -> None:
        if (row := self.rows.chosen) and (pending := row.recommendation):
            self.controller.act(lambda: self._accept(pending))

    def action_remove(self) -> None:
        if row := self.rows.chosen:
            self.controller.act(lambda: self._remove(row))

    async def _accept(self, pending: str) -> str | None:
        is_applied = await apply_proposed(self.controller, pending, "Accept this guard?", "Accept")
        return "Accepted. It holds in new sessions." if is_applied else None

    async def _remove(self, guard: Listed) -> str | None:
        proposed = await self.controller.change(guards.remove, guard.id)
        if await apply_proposed(self.controller, proposed.id, "Remove this guard?", "Remove"):
            return "Removed. To undo that, look under Recommendations, Applied."
        await self.controller.tell_of_no_change("The guard stays. Its removal waits under Recommendations.")
        return None


def _row(guard: Listed, width: int) -> Content:
    name, tone, _ = _STANDINGS[guard.state]
    counts = f" fired {guard.fired:,}, complied {guard.complied:,}"
    tail = (counts, MUTED) if guard.state == "in-force" else (f" {name}", tone)
    return with_tail(text(flat(guard.title)), text(tail), width)


def _facts(guard: Listed) -> Iterator[tuple[str, str]]:
    yield "Says", guard.say
    if guard.state != "invalid":
        yield "If repeated", "It stops the call again." if guard.always else "It lets the call through."
    if guard.fired:
        yield "Fired", counted(guard.fired, "time")
        yield "Complied", f"{counted(guard.complied, 'time')}: the agent did not make the call again"
        yield "Insisted", f"{counted(guard.insisted, 'time')}: the agent made the same call again"
    elif guard.state == "in-force":
        yield "Fired", "Not yet. A host runs guards only with the plugin: self-evolve install"
    yield "Name", guard.id
