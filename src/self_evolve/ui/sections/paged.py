"""A list above a long page, which scrolls from the list, and takes a narrow screen to itself when it is opened."""

from typing import ClassVar

from textual.binding import Binding, BindingType

from self_evolve.ui.sections.filtered import Filtered
from self_evolve.ui.widgets.rows import Row
from self_evolve.ui.words import text


class Paged(Filtered[Row]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "turn(-1)", show=False),
        Binding("right", "turn(1)", show=False),
        Binding("slash", "search", show=False),
        Binding("space", "read_on(1)", show=False),
        Binding("b", "read_on(-1)", show=False),
    ]

    def on_rows_opened(self) -> None:
        self.add_class("reading")

    def on_descendant_focus(self) -> None:
        if not self.page.has_focus:
            self.remove_class("reading")
        self.show_page_keys()

    def show_page_keys(self) -> None:
        keys = "↑↓ scroll · esc back" if self.page.has_focus else "space scroll · enter open"
        self.page.border_subtitle = text(keys) if self.rows.chosen else None

    def action_read_on(self, pages: int) -> None:
        self.page.turn(pages)
