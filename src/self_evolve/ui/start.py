"""Opens the control center."""

import signal
import sys
from contextlib import closing

from self_evolve.ui.worker import Lanes


def open_control_center(theme: str | None, *, is_sample: bool = False) -> int:
    if sys.platform != "win32":
        # A closed terminal ends it in good order, so that no scratch home or copy of a draft is left.
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    with closing(Lanes()) as lanes:
        # The reader starts up while Textual loads.
        lanes.reading.start("self_evolve.workflows.overview")
        from self_evolve.ui.app import ControlCenter

        app = ControlCenter(lanes, theme, is_sample=is_sample)
        app.run()
    return app.return_code or 0
