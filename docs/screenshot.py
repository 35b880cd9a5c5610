"""Draws the control center on the demo's sample: `make screenshot`."""

import asyncio
import os
import re
import sys
from pathlib import Path

from self_evolve.ui.app import ControlCenter
from self_evolve.ui.worker import Workers
from self_evolve.workflows.demo_weeks import lived_in_home

SIZE = (132, 42)
FONTS = "Menlo, Consolas, 'DejaVu Sans Mono', monospace"


async def drawn() -> str:
    app = ControlCenter(Workers(), "dark")
    async with app.run_test(size=SIZE) as pilot, asyncio.timeout(60):
        for key, awaited in (("2", "Evidence"), ("down", "AGENTS.md")):
            await pilot.press(key)
            while awaited not in app.export_screenshot():
                await pilot.pause(0.2)
        await pilot.pause(0.5)
        return app.export_screenshot(title="self-evolve ui", simplify=True)


def self_contained(svg: str) -> str:
    """Rich's template fetches a font, and credits itself with a link."""
    svg = re.sub(r"\s*(@font-face \{.*?\}|<!--.*?-->)", "", svg, flags=re.DOTALL)
    return svg.replace("Fira Code, monospace", FONTS).replace("<svg ", '<svg xml:space="preserve" ', 1)


if __name__ == "__main__":
    target = Path(sys.argv[1]).resolve()
    os.environ.pop("NO_COLOR", None)
    with lived_in_home():
        target.write_text(self_contained(asyncio.run(drawn())), encoding="utf-8")
