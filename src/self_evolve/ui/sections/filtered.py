"""A section that is a list under filters and a search, with a page about the chosen row."""

from collections.abc import Sequence
from typing import ClassVar, Generic

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, HorizontalGroup, Vertical
from textual.widgets import Input, Static

from self_evolve.ui.controller import Controller
from self_evolve.ui.sections.section import Section
from self_evolve.ui.widgets.page import Page
from self_evolve.ui.widgets.panel import Panel
from self_evolve.ui.widgets.rows import Row, Rows
from self_evolve.ui.widgets.tabs import Tabs
from self_evolve.ui.words import KEY, MUTED, WARNING, flat, text

UNUSABLE = "The stored data cannot be used. See Home."


class Filtered(Section, Generic[Row]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "back", show=False)]

    def __init__(self, controller: Controller, filters: Sequence[str], rows: Rows[Row]) -> None:
        super().__init__(controller)
        self.filters, self.rows, self.page = Tabs(filters), rows, Page()
        self._search = Input(placeholder="Search. Enter keeps it, Esc clears it.", compact=True)
        self._warning = Panel(classes="warning")
        self._search.display = self._warning.display = False

    def compose(self) -> ComposeResult:
        with HorizontalGroup(classes="filters"):
            yield self.filters
            switch = [("←→", KEY), (" switch  ", MUTED)] * (len(self.filters.names) > 1)
            yield Static(text(*switch, ("/", KEY), (" search", MUTED)), classes="hint")
        yield self._warning
        yield self._search
        with Container(classes="panes"):
            with Vertical(classes="list framed"):
                yield self.rows
            yield self.page.add_class("framed")

    def take_focus(self) -> None:
        self.rows.focus()

    def fill(self) -> None:
        """Shows the rows that the filter and the search let through."""
        raise NotImplementedError

    def show_rows(self, rows: Sequence[Row], if_empty: str) -> None:
        self.rows.show(rows, "Nothing matches. Esc clears the search." if self._search.value else if_empty)
        self._count()

    def warn(self, message: str) -> None:
        """Shows a warning above the list for as long as it holds."""
        self._warning.show(text((f"! {flat(message)}", WARNING)))
        self._warning.display = bool(message)

    @property
    def is_searching(self) -> bool:
        return self._search.display

    def clear_search(self) -> None:
        with self.prevent(Input.Changed):
            self._search.value, self._search.display = "", False

    def matches(self, *fields: str) -> bool:
        words = self._search.value.casefold().split()
        return not words or all(word in " ".join(fields).casefold() for word in words)

    def on_rows_moved(self) -> None:
        self._count()

    def on_rows_opened(self) -> None:
        self.page.focus()

    def on_tabs_changed(self, event: Tabs.Changed) -> None:
        event.stop()
        self.controller.clear_warning()
        self.rows.show(())
        self.fill()
        self.rows.focus()

    def on_input_changed(self) -> None:
        self.fill()
        self.rows.choose(0)

    def on_input_submitted(self) -> None:
        self.rows.focus()

    def action_turn(self, step: int) -> None:
        self.filters.turn(step)

    def action_search(self) -> None:
        self._search.display = True
        self._search.focus()

    def action_back(self) -> None:
        if not self.page.has_focus:
            self.clear_search()
            self.fill()
        self.controller.tell("")
        self.rows.focus()

    def _count(self) -> None:
        total = len(self.rows.rows)
        self.query_one(".list").border_subtitle = text(f"{self.rows.index + 1:,} of {total:,}") if total else None
