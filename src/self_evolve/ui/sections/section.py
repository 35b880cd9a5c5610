"""What the frame asks of a section."""

from textual.containers import Container

from self_evolve.ui.desk import Desk
from self_evolve.workflows.status import Overview


class Section(Container):
    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.desk = desk

    def on_rows_stepped(self) -> None:
        self.desk.forget_refusal()

    def take_focus(self) -> None:
        raise NotImplementedError

    async def read(self, now: Overview, *, quietly: bool) -> None:
        """Brings it up to date. Quietly is in the background, where nothing may move."""
        raise NotImplementedError
