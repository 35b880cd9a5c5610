"""Just enough of a terminal to type into a full-screen program."""

import os
import re
import signal
import time
from contextlib import suppress

import pexpect
import psutil

PATIENCE_SECONDS = 120
_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]P_][^\x07\x1b]*(?:\x07|\x1b\\)|[()].|.)")
# Programs wait for these answers before they draw: cursor position, and what kind of terminal this is.
_ANSWERS = {"\x1b[6n": "\x1b[1;1R", "\x1b[c": "\x1b[?62c"}


class Terminal:
    def __init__(self, command, folder):
        environment = {**os.environ, "TERM": "xterm-256color", "PWD": str(folder)}
        self._child = pexpect.spawn(
            command[0],
            command[1:],
            cwd=folder,
            env=environment,
            dimensions=(50, 160),
            encoding="utf-8",
            codec_errors="replace",
        )
        self._output = ""

    def __enter__(self):
        return self

    def __exit__(self, *_error):
        if self._child.isalive():
            for process in psutil.Process(self._child.pid).children(recursive=True):
                with suppress(psutil.Error):
                    process.kill()
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._child.pid, signal.SIGKILL)
        self._child.close(force=True)

    def press(self, keys):
        self._child.send(keys)

    def paste(self, text):
        self.press(f"\x1b[200~{text}\x1b[201~")

    def has_drawn(self, text):
        """Spaces are ignored, because programs draw them by moving the cursor."""
        return "".join(text.split()) in "".join(_ESCAPES.sub("", self._output).split())

    def has_exited(self):
        return not self._child.isalive()

    def wait_until(self, condition, what, *, repeating=None):
        """`repeating` is pressed every second: a busy program can miss a key, or take it for part of a paste."""
        started, next_press = time.monotonic(), 0.2
        while not condition():
            waited = time.monotonic() - started
            if (self.has_exited() and not condition()) or waited > PATIENCE_SECONDS:
                screen = " ".join(_ESCAPES.sub(" ", self._output).split())
                raise AssertionError(f"Gave up waiting for {what}. Last drawn: {screen[-2500:]}")
            if repeating and waited >= next_press:
                with suppress(OSError):
                    self.press(repeating)
                next_press = waited + 1
            self._read()

    def _read(self):
        time.sleep(0.05)
        with suppress(pexpect.TIMEOUT, pexpect.EOF, OSError):
            for _ in range(50):
                drawn = self._child.read_nonblocking(2**16, 0)
                self._output += drawn
                for question, answer in _ANSWERS.items():
                    if question in drawn:
                        self.press(answer * drawn.count(question))
