"""A program on a real screen: tmux draws it, so a test reads what a person would see."""

import subprocess
import time
from contextlib import suppress

import psutil

from tests.support.terminal import PATIENCE_SECONDS


class Tmux:
    """Its server has a socket of its own in `folder`, and ends with the block."""

    def __init__(self, folder, command, cwd, size=(160, 50)):
        self._folder = folder
        self._call("new-session", "-d", "-x", str(size[0]), "-y", str(size[1]), "-c", str(cwd), *command)
        self._server = psutil.Process(int(self._call("display-message", "-p", "#{pid}")))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        # On a busy machine a program can outlast `kill-server`, and would keep writing in the test's home.
        started = [self._server]
        with suppress(psutil.NoSuchProcess):
            started += self._server.children(recursive=True)
        for process in started:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        psutil.wait_procs(started, timeout=5)
        (self._folder / "tmux.socket").unlink(missing_ok=True)

    def _call(self, *arguments):
        # The socket's path is relative, because an absolute one may be too long for a socket.
        command = ["tmux", "-u", "-f", "/dev/null", "-S", "tmux.socket", *arguments]
        return subprocess.run(command, cwd=self._folder, capture_output=True, text=True, check=True).stdout

    def screen(self):
        return self._call("capture-pane", "-p")

    def styled(self):
        """With its escape sequences."""
        return self._call("capture-pane", "-p", "-e")

    def shell_id(self):
        return int(self._call("display-message", "-p", "#{pane_pid}"))

    def press(self, *keys):
        self._call("send-keys", *keys)

    def type(self, text):
        self._call("send-keys", "-l", "--", text)

    def paste(self, text):
        self.type(f"\x1b[200~{text}\x1b[201~")

    def click(self, text, until):
        """Again until `until` is on screen, because the text may move between the look and the click."""

        def click_if_there(screen):
            for y, row in enumerate(screen.split("\n")):
                if text in row:
                    place = f"0;{row.index(text) + 2};{y + 1}"
                    self.type(f"\x1b[<{place}M\x1b[<{place}m")

        return self.see(until, meanwhile=click_if_there)

    def see(self, *texts, meanwhile=None):
        """Waits for any of the texts, and returns the screen once it stands still, since a frame comes in parts."""
        return self.until(lambda screen: any(text in screen for text in texts), texts, meanwhile)

    def until(self, shows, what, meanwhile=None):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            screen = self.screen()
            if shows(screen):
                return self._settled(screen, shows)
            assert time.monotonic() < deadline, f"Waited in vain for {what}. The screen:\n{screen}"
            if meanwhile:
                meanwhile(screen)
            time.sleep(0.5 if meanwhile else 0.1)

    def _settled(self, screen, shows):
        for _ in range(10):  # A spinner never stands still.
            time.sleep(0.1)
            later = self.screen()
            if later == screen or not shows(later):
                break
            screen = later
        return screen
