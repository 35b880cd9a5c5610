import asyncio
import time

import pytest

from self_evolve.report.records import Report, Row
from self_evolve.ui.report_page import report_page
from tests.support.control_center import control_center
from tests.support.product import DAY

pytestmark = [pytest.mark.anyio, pytest.mark.slow]

RULE = "Never edit the [b]vendor[/b] folder."


async def test_it_counts_each_period_leads_to_a_recommendation_and_writes_the_page(learned, history, home):
    history.write("An old task", started=time.time() - 60 * DAY)
    learned("Never push to main.", RULE)
    async with control_center((80, 24)) as person:
        screen = await person.do("5", "6 sessions and 12 turns")
        assert (RULE in screen, screen.count("3× in 3 sessions")) == (True, 2)
        await person.do("left", "No sessions were found in that time.", "right right", "7 sessions and 13 turns")
        await person.do("h", "What should the page show?", "enter", "Write it where?", "enter", "Wrote ~/self-evolve")
        await person.do("h", "What should the page show?", "down enter", "Write it where?")
        await person.enter("~/shared.html", "Wrote ~/shared.html.")
        await person.do("o", "Act on which?")
        place = next(n for n, row in enumerate(person.dialog().split("\n")[1:]) if RULE in row)
        await person.do("down " * place + "enter", f"▌{RULE}", "", "Needs review 2")
    assert ["vendor" in (home / name).read_text() for name in ("self-evolve-report.html", "shared.html")] == [
        True,
        False,
    ]


async def test_a_lesson_with_no_recommendation_is_drafted_from_it(learned, cli):
    learned(RULE)
    cli("reject", "--all")
    async with control_center((80, 24)) as person:
        await person.do("5", "self-evolve draft", "o", "Act on which?", "enter", "It is drafted.", "", f"▌{RULE}")


async def test_an_old_history_opens_on_all_of_it(history):
    history.write("An old task", started=time.time() - 200 * DAY)
    async with control_center((80, 24)) as person:
        await person.do("5", "1 session and 1 turn")


async def test_with_no_history_it_says_how_to_point_at_one():
    async with control_center((80, 24)) as person:
        await person.do("5", "CLAUDE_CONFIG_DIR")


async def test_the_other_sections_work_while_it_is_being_made(learned, monkeypatch):
    learned(RULE)
    async with control_center((80, 24)) as person:
        monkeypatch.setattr(person.app.controller.workers.reporting, "call", lambda *_, **__: asyncio.Event().wait())
        await person.do("5", "Reporting", "2", "Evidence", "r enter", "Rejected “", "5", "Reporting")


def test_a_table_keeps_its_numbers_when_a_name_is_long():
    rows = [Row(1, 12_345, 1_234_567, 4, 5, 6, name=f"/code/{name}") for name in ("a" * 70, "b")]
    drawn = report_page(Report(turns=1, projects=rows), 74).plain.split("\n")
    long = next(row for row in drawn if row.startswith("aaa"))
    assert (len(long), long.split()[1:]) == (74, ["1", "12,345", "1,234,567", "4", "5", "6"])
