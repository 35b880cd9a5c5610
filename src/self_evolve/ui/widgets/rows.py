"""A list that draws only the rows in view, and keeps the person's place when its rows change."""

from collections.abc import Callable, Hashable, Sequence
from typing import ClassVar, Generic, TypeVar

from textual import events
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.visual import Visual

from self_evolve.ui.words import ACCENT, MUTED, text

Row = TypeVar("Row")


class Rows(ScrollView, Generic[Row], can_focus=True, inherit_bindings=False):
    COMPONENT_CLASSES: ClassVar[set[str]] = {"rows--chosen"}
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,j", "move(1)", show=False),
        Binding("up,k", "move(-1)", show=False),
        Binding("pagedown", "page(1)", show=False),
        Binding("pageup", "page(-1)", show=False),
        Binding("home,g", "move(-1000000)", show=False),
        Binding("end,G", "move(1000000)", show=False),
        Binding("enter", "open", show=False),
    ]

    class Moved(Message):
        """Posted when another row is chosen, or none is."""

    class Stepped(Message):
        """Posted when the person has chosen another row."""

    class Opened(Message):
        """Posted on Enter, or a click on the row that was chosen already."""

    def __init__(self, key: Callable[[Row], Hashable], draw: Callable[[Row, int], Content]) -> None:
        """Sets the list up. `draw` is given a row and the width that it may take."""
        super().__init__()
        self._key, self._draw = key, draw
        self.rows: Sequence[Row] = ()
        self.index = 0
        self._if_empty = ""

    @property
    def chosen(self) -> Row | None:
        return self.rows[self.index] if self.rows else None

    def show(self, rows: Sequence[Row], if_empty: str = "") -> None:
        """Replaces the rows. The chosen one stays on its line of the screen; if it has gone, the next is chosen."""
        before = self._chosen_key()
        line = self.index - self.scroll_offset.y
        nearest = max(0, min(self.index, len(rows) - 1))
        self.index = next((index for index, row in enumerate(rows) if self._key(row) == before), nearest)
        self.rows, self._if_empty = rows, if_empty
        self.virtual_size = Size(0, max(1, len(rows)))
        self.scroll_to(y=self.index - line, animate=False, immediate=True, force=True)
        self.refresh(layout=True)
        if self._chosen_key() != before:
            self.post_message(self.Moved())

    def choose(self, index: int) -> None:
        index = max(0, min(index, len(self.rows) - 1))
        self.scroll_to_region(Region(0, index, 1, 1), animate=False, immediate=True, force=True, x_axis=False)
        if index != self.index:
            self.index = index
            self.refresh()
            self.post_message(self.Stepped())
            self.post_message(self.Moved())

    def action_move(self, step: int) -> None:
        self.choose(self.index + step)

    def action_page(self, step: int) -> None:
        self.action_move(step * self.size.height)

    def action_open(self) -> None:
        if self.rows:
            self.post_message(self.Opened())

    def on_click(self, event: events.Click) -> None:
        place = event.get_content_offset(self)
        if place is not None and (index := place.y + self.scroll_offset.y) < len(self.rows):
            if index == self.index:
                self.action_open()
            self.choose(index)

    def render_line(self, y: int) -> Strip:
        index, width, style = y + self.scroll_offset.y, self.scrollable_content_region.width, self.visual_style
        if index >= len(self.rows):
            content = text((f" {self._if_empty}" if index == 0 else "", MUTED))
        elif index == self.index:
            content = text(("▌", ACCENT)) + self._draw(self.rows[index], width - 2)
            style = self.get_visual_style("rows--chosen")
        else:
            content = " " + self._draw(self.rows[index], width - 2)
        return Visual.to_strips(self, content.truncate(width, ellipsis=True, pad=True), width, 1, style)[0]

    def _chosen_key(self) -> Hashable:
        return self._key(self.rows[self.index]) if self.rows else None


def with_tail(words: Content, tail: Content, width: int) -> Content:
    """Returns a row with `tail` at its right edge. Only the words are ever shortened."""
    return words.truncate(max(1, width - tail.cell_length), ellipsis=True, pad=True) + tail
