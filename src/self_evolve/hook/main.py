"""The one entry for every hook. A host waits for it, so all that it loads uses only the standard library."""

from contextlib import suppress
from importlib import import_module

EVENTS = {"session-start": "session_start"}
"""Each event's module in this package. Its `answer(host)` returns what the hook prints."""


def main(host: str, event: str) -> None:
    with suppress(OSError, RuntimeError):  # With no working directory or no home folder, there is nothing to say.
        print(import_module(f"self_evolve.hook.{EVENTS[event]}").answer(host), end="")
