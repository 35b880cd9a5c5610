"""Opens the control center."""

import signal
import sys
from contextlib import closing

from self_evolve.ui.worker import Workers


def open_control_center(theme: str | None, *, is_sample: bool = False) -> int:
    if sys.platform != "win32":
        # A closed terminal ends it in good order, so that no scratch home or copy of a draft is left.
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    with closing(Workers()) as workers:
        # The reader starts up while Textual loads.
        workers.reading.start("self_evolve.workflows.status")
        from self_evolve.ui.app import ControlCenter

        app = ControlCenter(workers, theme, is_sample=is_sample)
        app.run()
    return app.return_code or 0
