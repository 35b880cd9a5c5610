import asyncio

import pytest
from textual import events

from self_evolve.ui import dialogs
from self_evolve.workflows import decide
from self_evolve.workflows.inbox import inbox
from tests.support.control_center import control_center

pytestmark = [pytest.mark.anyio, pytest.mark.slow]

RULES = ("Always run the linter before you commit.", "Never push to main.", "Never edit the [b]vendor[/b] folder.")


@pytest.fixture
def queued(learned):
    found = learned(*RULES)
    assert len(found) == 3
    return found


@pytest.fixture
def quick_reader(monkeypatch):
    monkeypatch.setattr(dialogs, "REPEAT_SECONDS", 0)


def states(items):
    now = {item.id: (item.state, item.reason) for item in inbox(everything=True)}
    return [now[item.id] for item in items]


async def test_marked_ones_are_rejected_or_snoozed_together_and_no_other(queued):
    first, second, third = queued
    async with control_center((80, 24)) as person:
        await person.do("2", "a Apply  e Edit  p Prove  r Reject  s Snooze  d Drop  v Mark  ? Help  q Quit")
        await person.do("V", "3 marked", "e", "Edit is for one at a time.")
        assert "marked" not in await person.do("escape", "1 of 3")
        await person.do("v down v", "2 marked", "r", "Reject 2 recommendations?")
        assert [one.title in person.dialog() for one in queued] == [True, False, True]
        await person.do("escape", "2 marked", "r", "Reject 2", "n o enter", "Rejected 2 recommendations.")
        assert states(queued) == [("rejected", "no"), ("pending", ""), ("rejected", "no")]
        await person.do("V s", "Snooze 1 recommendation", "enter", "Snoozed 1 recommendation for a day.")
    assert [state for state, _ in states([first, second, third])] == ["rejected", "snoozed", "rejected"]


@pytest.mark.usefixtures("quick_reader")
async def test_applying_several_shows_each_diff_as_it_stands_and_writes_only_on_its_own_yes(queued, project):
    first, second, third = queued
    target = project / "CLAUDE.md"
    async with control_center((80, 24)) as person:
        await person.do("2", "1 of 3", "V a", "Apply this change? 1 of 3", "", f"+ - {first.title}")
        assert not target.exists()
        await person.do("y", "Apply this change? 2 of 3", "", f"+ - {second.title}")
        assert f"  - {first.title}" in person.dialog()
        await person.do("n", "Apply this change? 3 of 3", "", f"+ - {third.title}", "y", "Applied 2 of 3.")
    assert target.read_text() == f"- {first.title}\n- {third.title}\n"


@pytest.mark.usefixtures("quick_reader")
async def test_escape_stops_the_series_and_one_decided_elsewhere_does_not(queued, project):
    async with control_center((80, 24)) as person:
        await person.do("2", "1 of 3", "V a", "Apply this change? 1 of 3", "escape", "3 marked")
        assert not (project / "CLAUDE.md").exists()
        await person.do("a", "Apply this change? 1 of 3")
        decide.reject(queued[1].id)
        await person.do("n", "Apply this change? 3 of 3", "y", "✗ Applied 1 of 3.")
    assert [state for state, _ in states(queued)] == ["pending", "rejected", "applied"]


async def test_a_yes_that_is_held_down_applies_only_the_change_that_was_read(queued):
    async with control_center((80, 24)) as person:
        await person.do("2", "1 of 3", "V a", "Apply this change? 1 of 3")
        await asyncio.sleep(dialogs.REPEAT_SECONDS)
        await person.do("y", "Apply this change? 2 of 3")
        opened = person.app.screen._opened_at
        for repeat in range(1, 30):
            key = events.Key("y", "y")
            key.time = opened + repeat / 20
            person.app.post_message(key)
        await person.do("n", "Apply this change? 3 of 3", "escape", "Applied 1 of 3.")
    assert [state for state, _ in states(queued)] == ["applied", "pending", "pending"]
