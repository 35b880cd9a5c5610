"""Reads the call that a tool hook is about, and finds the guards that it concerns."""

import faulthandler
import os
import sys

from self_evolve.control.stop_variable import stopped_by_variable
from self_evolve.guards.in_force import Concerned
from self_evolve.guards.notes import Notes
from self_evolve.guards.places import accepted_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from self_evolve.hosts.common.hook.protocol import ToolHook

_PATIENCE_SECONDS = 3


class ToolCall:
    def __init__(self, host: str) -> None:
        """Reads the hook's input. From here on the process ends by itself, in silence, if it takes too long."""
        faulthandler.dump_traceback_later(_PATIENCE_SECONDS, exit=True, file=os.open(os.devnull, os.O_WRONLY))
        self.host: ToolHook = __import__(f"self_evolve.hosts.{host}.hook", fromlist=["call_in"])
        self.payload: dict[str, object] = _decoded(sys.stdin.buffer.read())
        self.call = call = self.host.call_in(self.payload)
        self.state = os.path.expanduser(os.environ["SELF_EVOLVE_HOME"])
        self.notes = Notes(self.state, call.session)
        with open(accepted_path(self.state), "rb") as file:
            accepted = _decoded(file.read())
        projects = [] if accepted["lifted"] or stopped_by_variable() else accepted["projects"]
        self.concerned = Concerned(projects, call.folder or os.getcwd(), call.command, call.paths)

    def note_needed_runs(self, result: str) -> None:
        for guard, _ in self.concerned.guards:
            if guard.pattern.is_met_by(self.concerned.line):
                self.notes.note_run(guard.key, result)


class _PlainJson:
    strict, object_hook, object_pairs_hook = False, None, None
    parse_float, parse_int, parse_constant = float, int, float


def _decoded(data: bytes) -> "Any":
    """Decodes JSON with the scanner that `json` uses. Importing `json` loads `re`, which would double a hook's time."""
    text = data.decode(errors="replace").strip()
    try:
        from _json import make_scanner
    except ImportError:
        import json

        return json.loads(text)
    settings: Any = _PlainJson
    return make_scanner(settings)(text, 0)[0]
