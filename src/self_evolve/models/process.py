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
from self_evolve.models.base import MAX_OUTPUT_BYTES

_POLL_SECONDS = 0.01
_EXIT_WAIT_SECONDS = 5

Variables = Mapping[str, str | None]
"""Changes to our environment. None removes a variable."""


@dataclass(frozen=True)
class Finished:
    exit_code: int
    stdout: str
    stderr: str


@dataclass(frozen=True)
class Child:
    name: str
    process: subprocess.Popen[bytes]
    stdout: IO[bytes]
    stderr: IO[bytes]

    def wait(self, deadline: float, stop_at: re.Pattern[bytes] | None, cancelled: threading.Event | None) -> bool:
        """Returns whether it exited or printed a match of `stop_at`, before the deadline and any cancellation."""
        while _should_keep_waiting(self.process, (self.stdout, self.stderr), self.name, stop_at):
            if time.monotonic() >= deadline or (cancelled and cancelled.is_set()):
                return False
        return True

    def printed(self) -> str:
        return _text(self.stdout)


def run_child(
    command: str | Sequence[str],
    *,
    name: str,
    timeout: float,
    started: float | None = None,
    stdin: str = "",
    variables: Variables | None = None,
    folder: Path | None = None,
    stop_at: re.Pattern[bytes] | None = None,
    cancelled: threading.Event | None = None,
    hold_input_open: bool = False,
) -> Finished:
    """Runs a shell line or an argument list, with `variables` added to our environment. Errors call it `name`.

    `timeout` counts from `started`, a `time.monotonic` reading, or else from now. A child that prints a match of
    `stop_at` is ended early, and its output so far is returned.

    A timeout, too much output, Ctrl-C, SIGTERM and SIGHUP each end the whole process tree. Python delivers signals to
    the main thread only, so a child that another thread started runs on until `cancelled` is set or time is up.
    """
    deadline = (started or time.monotonic()) + timeout
    with running_child(
        command, name=name, stdin=stdin, variables=variables, folder=folder, hold_input_open=hold_input_open
    ) as child:
        if not child.wait(deadline, stop_at, cancelled):
            raise failures.timed_out(name, timeout)
        stdout, stderr = _text(child.stdout), _text(child.stderr)
    return Finished(child.process.returncode, stdout, stderr)


@contextmanager
def running_child(
    command: str | Sequence[str],
    *,
    name: str,
    stdin: str = "",
    variables: Variables | None = None,
    folder: Path | None = None,
    hold_input_open: bool = False,
) -> Iterator[Child]:
    """Starts a child, and ends its whole process tree when the block ends."""
    environment = {**os.environ, **(variables or {}), "SELF_EVOLVE_INTERNAL": "1"}
    if folder:
        environment["PWD"] = str(folder)
    with (
        _input(stdin, held_open=hold_input_open) as given,
        # Nameless files rather than pipes: nothing can block on a full pipe, or on one that a grandchild keeps open.
        tempfile.TemporaryFile() as stdout,
        tempfile.TemporaryFile() as stderr,
        signals_as_exit(),
    ):
        try:
            process = subprocess.Popen(
                command,
                shell=isinstance(command, str),
                stdin=given,
                stdout=stdout,
                stderr=stderr,
                cwd=folder,
                env={variable: value for variable, value in environment.items() if value is not None},
                start_new_session=True,
            )
        except OSError as error:
            raise failures.not_found(name, error.strerror) from None
        try:
            with _ended_if_we_are_killed(process.pid):
                yield Child(name, process, stdout, stderr)
        finally:
            _end_tree(process)


@contextmanager
def _input(text: str, *, held_open: bool) -> Iterator[IO[bytes]]:
    """Yields the child's stdin. Input that is held open is a pipe, so it has to be short enough to fit in one."""
    if held_open:
        reading, writing = os.pipe()
        with os.fdopen(reading, "rb") as given, os.fdopen(writing, "wb", buffering=0) as held:
            held.write(text.encode(errors="replace"))
            yield given
        return
    with tempfile.TemporaryFile() as given:
        try:
            with os.fdopen(given.fileno(), "wb", closefd=False) as writer:
                writer.write(text.encode(errors="replace"))
        except OSError as error:  # The file has no name to give.
            raise OSError(error.errno, error.strerror, tempfile.gettempdir()) from error
        given.seek(0)
        yield given


@contextmanager
def _ended_if_we_are_killed(group: int) -> Iterator[None]:
    """Runs a shell that kills the group when our pipe to it closes, since SIGKILL runs none of our own code."""
    if sys.platform == "win32":
        yield
        return
    command = ["/bin/sh", "-c", f"read _; kill -s KILL -- -{group}"]
    nowhere = subprocess.DEVNULL
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=nowhere, stderr=nowhere, start_new_session=True
    ) as guard:
        try:
            yield
        finally:
            guard.kill()


def _should_keep_waiting(
    child: subprocess.Popen[bytes], outputs: Sequence[IO[bytes]], name: str, stop_at: re.Pattern[bytes] | None
) -> bool:
    with suppress(subprocess.TimeoutExpired):
        child.wait(_POLL_SECONDS)
    for output in outputs:
        size = os.fstat(output.fileno()).st_size
        if size > MAX_OUTPUT_BYTES:
            raise failures.NoUsableAnswer(name, f"it printed more than {MAX_OUTPUT_BYTES // 2**20} MB")
        if stop_at and stop_at.search(_bytes(output)):
            return False
    return child.returncode is None


def _end_tree(child: subprocess.Popen[bytes]) -> None:
    """Kills the child's group and its tree. The group holds orphans, and the tree those that left the group."""
    descendants = []
    if child.returncode is None:
        # Stopped first, so that it starts nothing between being listed and being killed.
        _signal_group(child.pid, "SIGSTOP")
        with suppress(psutil.Error):
            descendants = psutil.Process(child.pid).children(recursive=True)
    _signal_group(child.pid, "SIGKILL")
    child.kill()
    for process in descendants:
        with suppress(psutil.Error):
            if process.is_running():
                _signal_group(process.pid, "SIGKILL")
            process.kill()
    child.wait()
    # A killed process may finish one more write, and the caller is about to delete its folder.
    deadline = time.monotonic() + _EXIT_WAIT_SECONDS
    while any(map(_is_alive, descendants)) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)


def _signal_group(leader: int, name: str) -> None:
    if sys.platform != "win32":
        # macOS answers "not permitted" for a group of zombies.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.Signals[name])


def _is_alive(process: psutil.Process) -> bool:
    """Whether the process runs. A zombie counts as gone: in a container, nothing may ever collect it."""
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


@contextmanager
def signals_as_exit() -> Iterator[None]:
    """Turns SIGTERM and SIGHUP into `SystemExit`, so that clean-up ends a child, which has its own session."""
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
    return _bytes(output).decode(errors="replace")


def _bytes(output: IO[bytes]) -> bytes:
    """Returns the output so far. It is mapped, because reading would move the position at which the child writes."""
    if not (size := min(os.fstat(output.fileno()).st_size, MAX_OUTPUT_BYTES)):
        return b""
    with mmap.mmap(output.fileno(), size, access=mmap.ACCESS_READ) as printed:
        return printed[:]
