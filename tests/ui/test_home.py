import pytest

from self_evolve.ui.widgets.chart import friction_chart
from self_evolve.workflows import preferences
from self_evolve.workflows.demo_weeks import lived_in_home
from self_evolve.workflows.inbox import inbox
from self_evolve.workflows.outcomes import Period
from tests.support.control_center import control_center
from tests.support.processes import running_in
from tests.support.product import ScriptedModel, snapshot

pytestmark = [pytest.mark.anyio, pytest.mark.slow]


async def test_looking_around_with_no_state_stores_nothing_and_says_what_to_do(home):
    async with control_center((80, 24)) as person:
        await person.do("", "Welcome", "2", "Press l to learn.", "3", "Nothing has happened yet.")
        await person.do("left", "Claude Code  0 transcripts found", "question_mark", "Edit in $EDITOR first")
        await person.do("escape 1 m", "Another…", "escape t 4", "Automatic recommendations")
        await person.do("G", "Start again with the defaults.", "g", "Whether new activity is read")
        await person.do(
            "pagedown", "Write stored data to a private", "pageup j j k", "Whether to learn from the project"
        )
        await person.click("Quiet hours", "No automatic work in these local hours")
        await person.click("Quiet hours", "enter Save")
        assert person.app.theme == "light"
        await person.do("escape 5", "No sessions were found.", "6", "No lesson needs wording.")
        await person.do("7", "This project has no guard.", "8", "In common 0", "question_mark", "Mark one, or all")
        await person.until(lambda: not person.app.screen.query_one("Page").max_scroll_y, "the whole help")
    assert (snapshot(home), running_in(home)) == ({}, [])


async def test_the_first_run_leads_through_consent_to_a_recommendation(history, tmp_path):
    history.correct()
    model = ScriptedModel(tmp_path / "model")
    async with control_center() as person:
        await person.do("", "Choose a model, and learn", "enter", "Offline", "down enter", "Which model?")
        await person.enter("gpt", "That is not a model that self-evolve knows.")
        await person.enter(model.spec, "Excerpts will go to")
        assert not preferences.model_choice().chosen
        await person.do("y", "how far back?", "enter", "1 recommendation to review", "2", "Drafted by a model.")
    assert [item.title for item in inbox()] == ["Install with pnpm."]


async def test_a_model_from_the_environment_is_not_used_without_a_yes(history, tmp_path, monkeypatch):
    history.correct()
    model = ScriptedModel(tmp_path / "model")
    monkeypatch.setenv("SELF_EVOLVE_MODEL", model.spec)
    async with control_center() as person:
        await person.do("l", "how far back?", "enter", "Send them?", "n", "in 3 sessions, offline.")
        assert model.prompts() == []
        await person.do("l", "how far back?", "enter", "Send them?", "y", "in 3 sessions, with")
    assert preferences.model_choice().agreed


async def test_long_work_leaves_the_keys_free_and_ends_with_cancel_or_quit(history, model, home):
    def model_is_running():
        return any("scripted_model.py" in " ".join(command) for command in running_in(home))

    history.correct()
    model.answer(reader="hold")
    async with control_center() as person:
        await person.do("l", "how far back?", "enter", "Reading with the model")
        await person.until(model_is_running)
        await person.do("4", "Emergency Stop", "l", "Learning is still running.", "x", "Cancelled.")
        await person.until(lambda: not model_is_running())
        await person.do("l", "how far back?", "enter", "Reading with the model")
        await person.until(model_is_running)
        await person.pilot.press("q")
    assert running_in(home) == []


async def test_home_shows_lessons_on_their_way_the_chart_and_outcomes():
    with lived_in_home():
        async with control_center() as person:
            await person.see("✓ helped  Never push to main.")
            screen = await person.see("●●○ 2 of 3  Don't edit the generated client")
            assert "0 of 6 calls this hour" in screen
            assert "▲ a change was applied" in screen
            await person.do("2", "Applied 2", "right", "After   friction in 1 of 25 sessions (0% to 20%), loaded in 24")
            await person.do("3", "Read 1", "right", "1 of 3", "slash p u s h", "1 of 1")


async def test_home_says_why_a_ready_lesson_has_no_recommendation(learned):
    assert learned("Never use 日本語のコメント in 设置文件 files 👨\u200d👩\u200d👧 <!-- at all -->.") == []
    async with control_center() as person:
        await person.do("", "●●● 3 of 3  Never use 日本語", "", "The change adds markup")


def test_the_chart_scales_its_bars_and_tells_no_friction_from_no_turns():
    counts = [(0, 0, None, 0), (100, 20, 20, 0), (100, 10, 10, 1), (0, 0, None, 0), (1000, 1, 0.1, 0), (50, 0, 0, 0)]
    drawn = friction_chart([Period(0, 0, *one) for one in counts], 2, 20).plain.split("\n")
    assert [row.rstrip() for row in drawn[:3]] == ["███", "███ ███     ▁▁▁", " 20 10▲  –  0.1  0"]
