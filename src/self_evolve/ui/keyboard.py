"""Dispatches one key at a time, so that keys which arrive together do what they would do one by one."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from time import monotonic

from textual import events
from textual.app import App

# A key travels up from the focus, what it sends travels up after it, and then the focus moves.
_TRIPS = 3
# A widget that is removed meanwhile never answers.
_ANSWER_SECONDS = 1
_PAUSE_SECONDS = 1


class Keyboard:
    def __init__(self, app: App[None]) -> None:
        self._app = app
        self._waiting: asyncio.Queue[events.Event] = asyncio.Queue()
        self._last_typed = 0.0

    def enqueue(self, event: events.Event) -> None:
        self._last_typed = monotonic()
        self._waiting.put_nowait(event)

    async def dispatch(self, handle: Callable[[events.Event], Awaitable[None]]) -> None:
        while True:
            await handle(await self._waiting.get())
            for _ in range(_TRIPS):
                for node in (self._app.focused or self._app.screen).ancestors_with_self:
                    if node.call_later((caught_up := asyncio.Event()).set):
                        with suppress(TimeoutError):
                            await asyncio.wait_for(caught_up.wait(), _ANSWER_SECONDS)

    @property
    def is_in_use(self) -> bool:
        is_in_a_field = (focused := self._app.focused) is not None and focused.check_consume_key("y", "y")
        return is_in_a_field or monotonic() - self._last_typed < _PAUSE_SECONDS
