"""A line of names, of which one is current."""

import time
from collections.abc import Sequence

from textual.app import ComposeResult
from textual.containers import HorizontalGroup
from textual.message import Message
from textual.widgets import Static

from self_evolve.ui.words import Piece, text


class Tabs(HorizontalGroup):
    class Changed(Message):
        def __init__(self) -> None:
            super().__init__()
            self.at = time.monotonic()

    def __init__(self, names: Sequence[str], id: str | None = None, *, first: str = "") -> None:
        super().__init__(id=id)
        self._tabs = {name: _Tab(text(name), name=name) for name in names}
        self.names, self.current = list(names), first or names[0]
        self._tabs[self.current].add_class("current")

    def compose(self) -> ComposeResult:
        yield from self._tabs.values()

    def label(self, name: str, *pieces: Piece) -> None:
        if self._tabs[name].content != (label := text(*pieces)):
            self._tabs[name].update(label)

    def go_to(self, name: str) -> None:
        if name != self.current:
            self.current = name
            for other, tab in self._tabs.items():
                tab.set_class(other == name, "current")
            self.post_message(self.Changed())

    def turn(self, step: int) -> None:
        self.go_to(self.names[(self.names.index(self.current) + step) % len(self.names)])


class _Tab(Static):
    ALLOW_SELECT = False

    def on_click(self) -> None:
        self.query_ancestor(Tabs).go_to(self.name or "")
