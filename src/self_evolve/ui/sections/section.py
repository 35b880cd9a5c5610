"""The base class of the sections."""

from textual.containers import Container

from self_evolve.ui.controller import Controller
from self_evolve.workflows.status import Overview


class Section(Container):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.controller = controller

    def on_rows_stepped(self) -> None:
        self.controller.clear_warning()

    @property
    def is_loading(self) -> bool:
        """Whether the rows that its keys act on have yet to come."""
        return False

    def take_focus(self) -> None:
        raise NotImplementedError

    async def read(self, now: Overview, *, quietly: bool) -> None:
        """Brings the section up to date. `quietly` is for a refresh in the background, in which nothing may move."""
        raise NotImplementedError
