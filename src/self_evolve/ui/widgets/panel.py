"""Text that is drawn again only when it has changed."""

from textual.content import Content
from textual.widgets import Static

from self_evolve.ui.words import text


class Panel(Static):
    def __init__(self, title: str = "", *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(markup=False, id=id, classes=classes)
        if title:
            self.border_title = text(title)
            self.add_class("framed")

    def show(self, content: Content) -> None:
        if not (isinstance(self.content, Content) and self.content.is_same(content)):
            self.update(content)
