"""Runs one child process to its end or to a deadline, and leaves none of its processes behind."""

import mmap
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import psutil

from self_evolve.models import failures

MAX_OUTPUT_BYTES = 16 * 2**20
_POLL_SECONDS = 0.05
_EXIT_WAIT_SECONDS = 5


@dataclass(frozen=True)
class Finished:
    exit_code: int
    stdout: str
    stderr: str


def run_child(
    command: str | Sequence[str],
    *,
    name: str,
    timeout: float,
    started: float | None = None,
    stdin: str = "",
    variables: Mapping[str, str] | None = None,
    folder: Path | None = None,
    stop_at: re.Pattern[bytes] | None = None,
) -> Finished:
    """Run a shell line or an argument list, with `variables` added to our environment. Errors call it `name`.

    `timeout` counts from `started`, a `time.monotonic` reading, or else from now. A child that prints a match of
    `stop_at` is ended early, and its output so far is returned.

    A timeout, too much output, Ctrl-C, SIGTERM and SIGHUP each end the whole process tree. Python delivers signals
    to the main thread only, so a child that another thread started runs on to its deadline.
    """
    deadline = (started or time.monotonic()) + timeout
    environment = {**os.environ, **(variables or {}), "SELF_EVOLVE_INTERNAL": "1"}
    if folder:
        environment["PWD"] = str(folder)
    # Nameless files rather than pipes: nothing can block on a full pipe, or on one that a grandchild keeps open.
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        given.write(stdin.encode(errors="replace"))
        given.seek(0)
        with _termination_unwinds():
            try:
                child = subprocess.Popen(
                    command,
                    shell=isinstance(command, str),
                    stdin=given,
                    stdout=stdout,
                    stderr=stderr,
                    cwd=folder,
                    env=environment,
                    start_new_session=True,
                )
            except OSError as error:
                raise failures.not_found(name, error.strerror) from None
            try:
                while _is_worth_waiting_for(child, (stdout, stderr), name, stop_at):
                    if time.monotonic() >= deadline:
                        raise failures.timed_out(name, timeout)
            finally:
                _end_tree(child)
        return Finished(child.returncode, _text(stdout), _text(stderr))


def _is_worth_waiting_for(
    child: subprocess.Popen[bytes], outputs: Sequence[IO[bytes]], name: str, stop_at: re.Pattern[bytes] | None
) -> bool:
    with suppress(subprocess.TimeoutExpired):
        child.wait(_POLL_SECONDS)
    for output in outputs:
        size = os.fstat(output.fileno()).st_size
        if size > MAX_OUTPUT_BYTES:
            raise failures.failed(name, f"it printed more than {MAX_OUTPUT_BYTES // 2**20} MB")
        if size and stop_at:
            # Mapped, because reading would move the position at which the child writes.
            with mmap.mmap(output.fileno(), size, access=mmap.ACCESS_READ) as printed:
                if stop_at.search(printed):
                    return False
    return child.returncode is None


def _end_tree(child: subprocess.Popen[bytes]) -> None:
    """The group holds descendants whose parent has gone; the tree holds those that left the group."""
    descendants = []
    if child.returncode is None:
        with suppress(psutil.Error):
            descendants = psutil.Process(child.pid).children(recursive=True)
    if sys.platform != "win32":
        # macOS answers "not permitted" for a group of zombies.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
    child.kill()
    for process in descendants:
        with suppress(psutil.Error):
            process.kill()
    child.wait()
    # A killed process may finish one more write, and the caller is about to delete its folder.
    deadline = time.monotonic() + _EXIT_WAIT_SECONDS
    while any(map(_is_alive, descendants)) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)


def _is_alive(process: psutil.Process) -> bool:
    """A zombie counts as gone: in a container, nothing may ever collect it."""
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


@contextmanager
def _termination_unwinds() -> Iterator[None]:
    """The child has its own session, so a signal that ended us on the spot would leave it running."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    fatal = [
        number
        for number in signal.Signals
        if on_main_thread and number.name in ("SIGTERM", "SIGHUP") and signal.getsignal(number) == signal.SIG_DFL
    ]
    for number in fatal:
        signal.signal(number, lambda received, _frame: sys.exit(128 + received))
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)


def _text(output: IO[bytes]) -> str:
    output.seek(0)
    return output.read(MAX_OUTPUT_BYTES).decode(errors="replace")
