"""A guard in the control center, and on OpenCode's review page."""

import json
import sys

import pytest

from self_evolve.hosts.common.history.sample import Round, Step
from tests.hosts.test_opencode_plugin_parts import evaluate
from tests.support.control_center import control_center
from tests.support.guards import FILE
from tests.support.terminal import Terminal

SAY = "Make a [b]new[/b] commit."


@pytest.fixture
def proposed(cli, history, project):
    history.write(Round("Fix it", (Step("git commit --amend -m '[red]x'"),)), "Don't amend.")
    return cli("guard", "add", "--command", "git commit --amend", "--say", SAY, cwd=project)


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.mark.anyio
async def test_the_control_center_shows_the_backtest_applies_and_undoes(proposed, project):
    async with control_center() as person:
        screen = await person.do("2", "It would have stopped 1 call")
        assert all(text in screen for text in (SAY, "[red]x", 'You then said: "Don\'t amend."'))
        await person.do("a", "Apply this change?")
        assert SAY in person.dialog()
        await person.do("y", "Applied “")
        assert (project / FILE).exists()
        await person.do("right", "It has not fired.", "u", "Undo this change?", "y", "Undone.")
    assert not (project / FILE).exists()


def test_opencodes_page_shows_the_backtest_and_then_the_counts(cli, proposed):
    def page():
        center = f"{{ mismatch: () => null, views: () => ({{ outcomes: {json.dumps(cli('outcomes'))} }}) }}"
        shown = json.dumps(cli("review", proposed["id"]))
        return json.dumps(evaluate("center/review.js", f"part.reviewPage({shown}, {center}).lines"))

    assert all(text in page() for text in [SAY, "It would have stopped 1 call", "Don't amend."])
    cli.apply(proposed)
    applied = page()
    assert ("It has not fired." in applied, "Before:" in applied) == (True, False)


@pytest.mark.anyio
async def test_review_can_switch_a_lesson_to_a_guard(cli, history):
    history.correct("Never run `git commit --amend`.")
    [line] = cli.learn()
    with Terminal([sys.executable, "-m", "self_evolve", "review"], history.project()) as terminal:
        terminal.wait_until(lambda: terminal.has_drawn("Your choice"), "the question")
        terminal.wait_until(lambda: terminal.has_drawn("The agent is told"), "the guard", repeating="g\r")
    assert cli("draft", line["lesson"], "--as", "instruction")["form"] == "instruction"
    async with control_center() as person:
        await person.do("2", "Files", "f", "Make it a guard?", "y", "as a guard")
    assert [(one["id"], one["form"]) for one in cli("inbox")] == [(line["id"], "guard")]
