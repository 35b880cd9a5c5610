"""Runs workflows in a child process, so that neither waiting nor computing ever holds up a key press."""

import asyncio
import inspect
import pickle
import subprocess
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, ParamSpec, TypeVar, cast

from self_evolve.errors import Problem
from self_evolve.ui.worker_process import Callback, send

Given = ParamSpec("Given")
Result = TypeVar("Result")

# The child must find the modules that we found, also under the demo's HOME, and none from the project's folder.
_START = "import sys; sys.path[:] = sys.argv[1:]; from self_evolve.ui.worker_process import serve; serve()"
_GRACE_SECONDS = 10


def as_blocking(callback: Callable[Given, Awaitable[Result]]) -> Callable[Given, Result]:
    """Types an async callback as the workflow sees it: a call that blocks until the answer comes."""
    return cast("Callable[Given, Result]", callback)


class Worker:
    """Runs one call at a time in a child. Cancelling ends the child, as Ctrl-C would; the next call starts another."""

    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None
        self._ending: list[subprocess.Popen[bytes]] = []
        self._turn = asyncio.Lock()

    def start(self, *modules: str) -> None:
        """Starts the child, which loads `modules` ahead of the first call."""
        if self._child is None:
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-c", _START, *sys.path],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            assert self._child.stdin
            send(self._child.stdin, modules)

    async def call(self, workflow: Callable[Given, Result], *arguments: Given.args, **options: Given.kwargs) -> Result:
        """Runs the workflow in the child. A function among the arguments stays here, and is called through the pipe."""
        async with self._turn:
            try:
                kind, value = await self._converse(workflow, arguments, options)
            except (EOFError, OSError, pickle.UnpicklingError) as error:
                self._stop()
                raise Problem("INTERRUPTED", "The work ended unexpectedly.", "Try it again.") from error
            except BaseException:
                self._stop()
                raise
        if kind == "problem":
            raise Problem(*value)
        return cast("Result", value)

    async def _converse(self, workflow: object, arguments: tuple[Any, ...], options: dict[str, Any]) -> tuple[str, Any]:
        self.start()
        assert self._child
        to_child, from_child = self._child.stdin, self._child.stdout
        assert to_child
        assert from_child
        callbacks: list[Callable[..., Any]] = []

        def sendable(argument: Any) -> Any:
            if not callable(argument):
                return argument
            callbacks.append(argument)
            return Callback(len(callbacks) - 1)

        send(to_child, (workflow, [*map(sendable, arguments)], {name: sendable(one) for name, one in options.items()}))
        while True:
            kind, value = await asyncio.to_thread(pickle.load, from_child)
            if kind != "callback":
                return kind, value
            number, given = value
            answer = callbacks[number](*given)
            send(to_child, await answer if inspect.isawaitable(answer) else answer)

    def close(self) -> None:
        """Ends the child, and returns when every child has gone."""
        self._stop()
        for child in self._ending:
            with suppress(subprocess.TimeoutExpired):
                child.wait(_GRACE_SECONDS)
            child.kill()
            child.wait()
            if child.stdout:
                child.stdout.close()
        self._ending.clear()

    def _stop(self) -> None:
        if self._child and self._child.stdin:
            with suppress(BrokenPipeError):
                self._child.stdin.close()
            self._ending.append(self._child)
        self._child = None


class Workers:
    """One worker for each kind of work, so that no kind waits for another."""

    def __init__(self) -> None:
        self.reading, self.reviewing, self.deciding, self.job = Worker(), Worker(), Worker(), Worker()
        self.reporting, self.pooling = Worker(), Worker()

    def close(self) -> None:
        for worker in (self.job, self.deciding, self.pooling, self.reporting, self.reviewing, self.reading):
            worker.close()
