"""What the hook remembers of one session: the calls that it has just stopped, and the commands that have succeeded.

Each note is a small file named by a checksum, so that hooks which run at once need no lock, and no command is stored.
"""

import os
import time

from self_evolve.guards.places import notes_folder

PASSED = "passed"
REPEAT_SECONDS = 600
"""The same call is a deliberate repeat for this long after a stop. Later it is a new slip."""


class Notes:
    def __init__(self, state: str, session: str) -> None:
        self._folder, self._session = notes_folder(state), session

    def note_stop(self, guard: str, call: str) -> None:
        append(self._path("stop", guard, call), b".")

    def was_just_stopped(self, guard: str, call: str) -> bool:
        path = self._path("stop", guard, call)
        return os.path.exists(path) and time.time() - os.stat(path).st_mtime < REPEAT_SECONDS

    def forget_stop(self, guard: str, call: str) -> None:
        _remove(self._path("stop", guard, call))

    def forget_stops(self, guards: list[str]) -> None:
        """Makes the next call that one of these guards objects to a new slip, even if it has been stopped before."""
        if guards and os.path.isdir(self._folder):
            starts = tuple(os.path.basename(self._path("stop", guard)).rpartition("-")[0] for guard in guards)
            for name in (name for name in os.listdir(self._folder) if name.startswith(starts)):
                _remove(os.path.join(self._folder, name))

    def note_run(self, guard: str, result: str) -> None:
        """Notes a run of the guard's needed command: PASSED, or the host's name for a run whose end is not known."""
        append(self._path("run", guard), f"{result}\n".encode())

    def note_good_end(self, handle: str) -> None:
        """Notes that a run has succeeded after all, for each guard that was waiting for it."""
        start = os.path.basename(self._path("run", "")).partition("--")[0] + "-"
        for name in os.listdir(self._folder):
            if name.startswith(start) and handle in self.runs(guard := name.removeprefix(start).partition("-")[0]):
                self.note_run(guard, PASSED)

    def runs(self, guard: str) -> list[str]:
        try:
            with open(self._path("run", guard), "rb") as file:
                return file.read().decode().splitlines()
        except FileNotFoundError:
            return []

    def forget_runs(self, guard: str) -> None:
        _remove(self._path("run", guard))

    def _path(self, kind: str, guard: str, call: str = "") -> str:
        from zlib import crc32

        session, call = (f"{crc32(text.encode(errors='replace')):08x}" for text in (self._session, call))
        return os.path.join(self._folder, f"{session}-{kind}-{guard}-{call}")


def append(path: str, data: bytes) -> None:
    if not os.path.isdir(os.path.dirname(path)):
        os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    with open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(data)


def _remove(path: str) -> None:
    try:  # noqa: SIM105 - contextlib is slow to load.
        os.unlink(path)
    except FileNotFoundError:
        pass
