"""A section whose rows come from one call, each with a page that needs no other."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Protocol, TypeVar

from textual.content import Content

from self_evolve.errors import Problem
from self_evolve.text.paths import with_short_paths
from self_evolve.ui.controller import Controller
from self_evolve.ui.sections.filtered import UNUSABLE
from self_evolve.ui.sections.paged import Paged
from self_evolve.ui.widgets.rows import Row, Rows
from self_evolve.ui.words import BAD, MUTED, text
from self_evolve.workflows.status import Overview


class Browser(Paged[Row]):
    def __init__(self, controller: Controller, filters: Sequence[str], rows: Rows[Row], about: str) -> None:
        """Sets the section up. `about` is on the page while there is no row."""
        super().__init__(controller, filters, rows)
        self.found: Sequence[Row] | None = None
        self._about, self._failure = about, ""

    def on_mount(self) -> None:
        self.fill()

    @property
    def is_loading(self) -> bool:
        return self.found is None

    def is_under(self, name: str, row: Row) -> bool:
        return True

    def words_in(self, row: Row) -> list[str]:
        """Returns what a search looks through."""
        raise NotImplementedError

    def if_empty(self) -> str:
        raise NotImplementedError

    def page_of(self, row: Row, width: int) -> Content:
        raise NotImplementedError

    async def load(self, now: Overview, call: Callable[[], Awaitable[Sequence[Row]]]) -> None:
        """Shows the rows. The first time, it turns to the first filter that has any."""
        was_empty = not self.found
        try:
            self.found, self._failure = (await call(), "") if now.settings else ([], UNUSABLE)
        except Problem as problem:
            self.found, self._failure = [], with_short_paths(f"{problem.message} {problem.suggestion}")
        sizes = {name: sum(self.is_under(name, row) for row in self.found) for name in self.filters.names}
        for name, size in sizes.items():
            self.filters.label(name, f"{name} {size:,}")
        if was_empty and self.found and not sizes[self.filters.current]:
            self.filters.go_to(next(name for name, size in sizes.items() if size))
        self.fill()

    def fill(self) -> None:
        under = [row for row in self.found or [] if self.is_under(self.filters.current, row)]
        nothing = "Loading…" if self.found is None else "This cannot be read." if self._failure else self.if_empty()
        self.show_rows([row for row in under if self.matches(*self.words_in(row))], nothing)
        self._draw_page()

    def on_rows_moved(self) -> None:
        self.page.scroll_home(animate=False, immediate=True)
        self._draw_page()

    def _draw_page(self) -> None:
        row, otherwise = self.rows.chosen, text((self._failure, BAD) if self._failure else (self._about, MUTED))
        self.page.body.draw(lambda width: otherwise if row is None else self.page_of(row, width))
        self.show_page_keys()
        self.refresh_bindings()


class _Linked(Protocol):
    @property
    def recommendation(self) -> str | None: ...


_LinkedRow = TypeVar("_LinkedRow", bound=_Linked)


class LinkedBrowser(Browser[_LinkedRow]):
    """A section whose rows may each lead to a recommendation."""

    def action_open(self) -> None:
        if (row := self.rows.chosen) and (recommendation := row.recommendation):
            self.controller.act(lambda: self.controller.open_recommendation(recommendation))
