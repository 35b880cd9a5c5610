"""Scrolling text that is laid out for the width at hand."""

from collections.abc import Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content

from self_evolve.ui.widgets.panel import Panel
from self_evolve.ui.words import text

Drawing = Callable[[int], Content]


class Fitted(Panel):
    _drawing: Drawing | None = None
    _width = 0

    def draw(self, drawing: Drawing) -> None:
        self._drawing, self._width = drawing, self.size.width or 60
        self.show(drawing(self._width))

    def on_resize(self) -> None:
        if self._drawing and self.size.width not in (0, self._width):
            self.draw(self._drawing)
            # Without a second layout, it can keep the height that it had at the earlier width.
            self.call_after_refresh(self.refresh, layout=True)


class Page(VerticalScroll):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("j", "scroll_down", show=False),
        Binding("k", "scroll_up", show=False),
    ]

    def __init__(self, drawing: Drawing = lambda _: text(), *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.body = Fitted()
        self._first = drawing

    def compose(self) -> ComposeResult:
        yield self.body

    def on_mount(self) -> None:
        self.body.draw(self._first)

    def turn(self, pages: int) -> None:
        self.scroll_relative(y=pages * max(1, self.size.height - 2), animate=False)
