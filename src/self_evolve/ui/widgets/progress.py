"""One line about the job that is running."""

import time

from self_evolve.ui.widgets.panel import Panel
from self_evolve.ui.words import ACCENT, MUTED, flat, text

_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_BAR = 16


class Progress(Panel):
    def __init__(self) -> None:
        super().__init__()
        self.begin("")
        self.display = False

    def on_mount(self) -> None:
        self.set_interval(0.15, self._draw)

    def begin(self, title: str) -> None:
        self.title, self._began = title, time.monotonic()
        self.advance("Starting")

    def advance(self, stage: str, done: int = 0, total: int = 0) -> None:
        """Notes the progress without drawing it, since a workflow may report thousands of steps a second."""
        self._step = (stage, done, total)

    def _draw(self) -> None:
        if not self.display:
            return
        (stage, done, total), elapsed = self._step, time.monotonic() - self._began
        filled = _BAR * done // max(1, total)
        bar = (("━" * filled, ACCENT), ("─" * (_BAR - filled), MUTED), f" {done:,} of {total:,}  ") if total else ()
        spinner = _SPINNER[int(elapsed / 0.15) % len(_SPINNER)]
        self.show(
            text((f"{spinner} {self.title} ", f"bold {ACCENT}"), (f"{elapsed:.0f} s  ", MUTED), *bar, flat(stage))
        )
