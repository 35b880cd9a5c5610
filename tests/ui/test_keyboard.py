"""Keys that come faster than the screen."""

import asyncio
from pathlib import Path

import pytest

from self_evolve.ui import app
from self_evolve.ui.sections.activity import Activity
from self_evolve.ui.worker import Worker
from self_evolve.workflows.inbox import inbox
from self_evolve.workflows.review import review
from tests.support.control_center import control_center
from tests.support.product import PNPM, ScriptedModel

pytestmark = [pytest.mark.anyio, pytest.mark.slow]


async def test_keys_that_arrive_together_act_in_their_order(learned):
    learned(PNPM, "Never push to main.")
    async with control_center() as person:
        await person.do("2", "Verdict")
        await person.rush("slash p u s h enter r q u i t e enter", "Rejected “Never push to main”")
        await person.do("4", "Granted")
        await person.rush("down down enter", "Emergency Stop is on.")
        await person.rush("down enter", "Revoke the observations permission?")
    assert [review(item.id).reason for item in inbox(everything=True) if item.state == "rejected"] == ["quite"]


@pytest.fixture
def slow_reading(monkeypatch):
    call = Worker.call

    async def slowly(*arguments, **options):
        await asyncio.sleep(1)
        return await call(*arguments, **options)

    monkeypatch.setattr(Worker, "call", slowly)


@pytest.mark.parametrize(
    ("keys", "then"), [("2 r", "Reject it?"), ("4 down down enter", "Emergency Stop is on.")], ids=["queue", "settings"]
)
async def test_a_key_that_is_typed_before_the_rows_have_come_acts_on_them(learned, slow_reading, keys, then):
    learned(PNPM)
    async with control_center() as person:
        assert then in await person.rush(keys, then)


async def test_a_section_that_never_loads_does_not_keep_the_keyboard(monkeypatch):
    monkeypatch.setattr(app, "TYPE_AHEAD_SECONDS", 0.5)
    monkeypatch.setattr(Activity, "is_loading", True)
    async with control_center() as person:
        assert "Granted" in await person.rush("3 down 4", "Granted")


async def test_a_yes_that_was_typed_ahead_applies_nothing(learned):
    [item] = learned(PNPM)
    async with control_center() as person:
        await person.do("2", "Verdict")
        await person.rush("a y y", "Apply this change?")
        await person.pilot.pause(0.5)
        assert "Apply this change?" in person.screen()
        await person.do("n", "Needs review 1")
    assert not Path(item.target).exists()


async def test_a_jobs_question_takes_no_letter_from_a_search(history, tmp_path, monkeypatch):
    history.correct()
    model = ScriptedModel(tmp_path / "model")
    monkeypatch.setenv("SELF_EVOLVE_MODEL", model.spec)
    async with control_center() as person:
        await person.do("2", "Press l to learn.", "l", "how far back?")
        await person.rush("enter slash", "A question follows")
        await person.do("y a r n", "yarn", "enter", "Send them?")
    assert model.prompts() == []


async def test_on_a_tiny_screen_a_dialog_is_whole_and_ctrl_c_closes_it(learned):
    learned(PNPM)
    async with control_center((50, 11)) as person:
        await person.do("2 a", "y Apply", "", "↓ there is more", "ctrl+c r", "enter Reject", "ctrl+c", "1 of 1")
        assert "On a recommendation" not in await person.rush("question_mark " * 3, "Go to a section")
        await person.do("ctrl+c", "1 of 1")
        await person.pilot.pause(0.5)
        assert len(person.app.screen_stack) == 1


async def test_a_refresh_waits_for_a_section_that_is_still_being_built(monkeypatch):
    build = Activity.mount_composed_widgets

    async def slowly(section, widgets):
        await asyncio.sleep(1.5)
        await build(section, widgets)

    monkeypatch.setattr(Activity, "mount_composed_widgets", slowly)
    async with control_center() as person:
        reading = asyncio.get_running_loop().call_later(0.5, person.app.run_worker, person.app.read_again)
        await person.rush("3", "Nothing has happened yet.")
        reading.cancel()
