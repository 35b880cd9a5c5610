"""The control center under Textual's pilot: keys in, and the text on the screen out."""

import asyncio
import time
from contextlib import asynccontextmanager

from textual import events

from self_evolve.ui.app import ControlCenter
from self_evolve.ui.worker import Workers
from tests.support.terminal import PATIENCE_SECONDS


class Person:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    def screen(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    def dialog(self):
        """Without the page that shows around it."""
        box = self.app.screen.query_one(".dialog").region
        return "\n".join(row[box.x : box.right] for row in self.screen().split("\n")[box.y : box.bottom])

    async def until(self, condition, what="it"):
        deadline = time.monotonic() + PATIENCE_SECONDS / 2
        while not condition():
            assert time.monotonic() < deadline, f"Waited in vain for {what}. The screen:\n{self.screen()}"
            await asyncio.sleep(0.05)

    async def see(self, text):
        """Waits for the text, and returns the screen once all that was under way when it came is drawn."""
        await self.until(lambda: text in self.screen(), repr(text))
        seen = self.screen()
        await self.pilot.pause(0)
        await self.pilot.pause(0.05)
        return self.screen() if text in self.screen() else seen

    async def do(self, *keys_and_texts):
        """In turn, keys with spaces between them, and the text to wait for."""
        for keys, text in zip(keys_and_texts[::2], keys_and_texts[1::2], strict=True):
            await self.pilot.press(*keys.split())
            await self.see(text)
        return self.screen()

    async def rush(self, keys, then):
        """Keys that arrive together, as over a slow connection."""
        for key in keys.split():
            self.app.post_message(events.Key(key, key if len(key) == 1 else None))
        return await self.see(then)

    async def enter(self, typed, then):
        """In place of what the field holds."""
        self.app.focused.value = typed
        return await self.do("enter", then)

    async def click(self, text, then):
        y, row = next((y, row) for y, row in enumerate((await self.see(text)).split("\n")) if text in row)
        await self.pilot.click(offset=(row.index(text) + 1, y))
        return await self.see(then)

    async def open_setting(self, label, then):
        rows = self.app.section.rows
        steps = [one.label for one in rows.rows].index(label) - rows.index
        return await self.do(f"{'down ' * steps}{'up ' * -steps}enter", then)


@asynccontextmanager
async def control_center(size=(170, 60), theme=None):
    async with ControlCenter(Workers(), theme).run_test(size=size) as pilot:
        person = Person(pilot)
        try:
            await person.see("Next  ")
            yield person
        finally:
            # As a real exit does, this stops the readings before their widgets go. The pilot alone does not.
            person.app.exit()
            await person.until(lambda: not person.app.is_running, "the exit")
