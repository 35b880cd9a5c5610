"""Draws the control center and the report on the demo's sample, into a folder: `make screenshot`."""

import asyncio
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from self_evolve.ui.app import ControlCenter
from self_evolve.ui.worker import Workers
from self_evolve.workflows.demo_weeks import lived_in_home, write_sample_report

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


def draw_report(target: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        written = Path(write_sample_report(Path(scratch) / "report.html"))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), env={"HOME": scratch})
        page = browser.new_page(viewport={"width": 928, "height": 1300})
        page.goto(written.as_uri())
        page.screenshot(path=target)


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    draw_report(folder / "report.png")
    os.environ.pop("NO_COLOR", None)
    with lived_in_home():
        (folder / "control-center.svg").write_text(self_contained(asyncio.run(drawn())), encoding="utf-8")
