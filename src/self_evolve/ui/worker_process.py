"""The child process that runs workflows for the UI. It stops when its input closes, so it cannot outlive the UI."""

import os
import pickle
import signal
import threading
from importlib import import_module
from queue import SimpleQueue
from typing import IO, Any, NamedTuple

from self_evolve.errors import Problem


class Callback(NamedTuple):
    """A placeholder for a function that stays in the control center."""

    number: int


def send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def serve() -> None:
    # Nothing that a workflow prints or starts may touch the pipes.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    received: SimpleQueue[Any] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                received.put(pickle.load(requests))
        finally:
            # Handled like Ctrl-C, which also ends a model's processes.
            os.kill(os.getpid(), signal.SIGTERM)

    def usable(argument: Any) -> Any:
        def call_back(*given: object) -> Any:
            send(replies, ("callback", (argument.number, given)))
            return received.get()

        return call_back if isinstance(argument, Callback) else argument

    for module in pickle.load(requests):
        import_module(module)
    threading.Thread(target=listen, daemon=True).start()
    while True:
        workflow, arguments, options = received.get()
        try:
            result = workflow(*map(usable, arguments), **{name: usable(one) for name, one in options.items()})
        except Exception as error:
            problem = Problem.of(error)
            send(replies, ("problem", (problem.code, problem.message, problem.suggestion)))
        else:
            send(replies, ("result", result))
