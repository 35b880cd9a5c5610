import pytest

from self_evolve.workflows.inbox import inbox
from self_evolve.workflows.unworded import unworded_lessons
from tests.support.control_center import control_center

pytestmark = [pytest.mark.anyio, pytest.mark.slow]

SAID = ("the [b]changelog[/b] is stale again?", "no, the changelog is stale", "why is the changelog still stale?")
RULE = "Update the changelog with every change."


async def test_what_is_said_again_and_again_is_quoted_and_worded_into_a_recommendation(learned, history, project):
    for words in SAID:
        history.correct(words, 1)
    [other] = learned("Never push to main.")
    [lesson] = unworded_lessons()
    assert [one.excerpt for one in lesson.quotes] == sorted(SAID, key=len)
    async with control_center((80, 24)) as person:
        screen = await person.do("end", "1 lesson needs your wording", "6", "You said this 3 times in 3 sessions.")
        assert all(f"│ {words}" in screen for words in SAID)
        await person.do("w", "What should the agent do")
        await person.enter("Hide it <!-- here -->.", "The change adds markup")
        await person.do("w", "Hide it <!-- here -->.")
        await person.enter(RULE, "It is drafted in your words.")
        await person.see(f"▌{RULE}")
        assert {(one.title, one.lesson) for one in inbox()} == {(RULE, lesson.id), (other.title, other.lesson)}
        await person.do("a", "Apply this change?", "y", "Applied “", "6", "No lesson needs wording.")
    assert (project / "CLAUDE.md").read_text() == f"- {RULE}\n"


async def test_a_lesson_is_rejected(learned, history):
    for words in SAID:
        history.correct(words, 1)
    learned()
    async with control_center((80, 24)) as person:
        await person.do("6 r", "Reject it?", "y", "Rejected.", "", "No lesson needs wording.")
    assert unworded_lessons() == []
