"""Recommendations that delete, move or only link say so before Apply and before Undo."""

import pytest

from self_evolve.ui.widgets.diff import drawn_diff
from tests.support import kinds
from tests.support.control_center import control_center
from tests.support.kinds import EXPECTED, effects_on
from tests.support.product import snapshot

pytestmark = [pytest.mark.anyio, pytest.mark.slow]


@pytest.mark.parametrize("kind", EXPECTED, ids=lambda kind: kind.__name__)
async def test_each_kind_names_its_cause_and_what_happens_to_each_path(kind, cli, days, project):
    said, forwards, backwards = EXPECTED[kind]
    queued = kind(cli, days, project)
    before, printed = snapshot(project), cli.text("review", queued["id"])
    assert (said in printed, effects_on(printed)) == (True, forwards)
    async with control_center() as person:
        screen = await person.do("2", "Files", "", said)
        assert effects_on(screen) == forwards
        assert f" {queued['kind']} shop" in screen.replace("re-apply", "reapply")
        await person.do("a", "Apply this change?")
        assert effects_on(person.dialog()) == forwards
        await person.do("y", "Applied “")
        assert snapshot(project) != before
        await person.do("right", "u Undo", "", queued["id"], "u", "Undo this change?")
        assert effects_on(person.dialog()) == backwards
        await person.do("y", "Undone.")
    assert snapshot(project) == before


async def test_a_link_costs_nothing_reaches_its_host_and_cannot_be_proved(cli, days, project, model):
    kinds.link(cli, days, project)
    async with control_center() as person:
        screen = await person.do("2", "It costs no more tokens.")
        assert "will not see this change" not in screen
        assert "~/code/shop/.claude/skills" in screen
        await person.do("p", "! Prove is unavailable. It changes whether a host finds the text")


async def test_undo_shows_the_lines_that_go(cli, days, project):
    kinds.retire(cli, days, project)
    async with control_center() as person:
        await person.do("2", "The whole file goes", "e", "! Edit is unavailable. It only takes something out.")
        await person.do("right", "Outcome", "u", "Undo this change?")
        assert "- - Use pnpm, not npm." in person.dialog()


def test_a_rewritten_line_has_its_new_words_marked_and_a_line_like_a_header_stays_a_line():
    diff = "--- a\n+++ a\n@@ -1,3 +1,3 @@\n-Use npm here.\n+Use pnpm or bun here.\n kept\n--- b\n+++ c\n"
    drawn = drawn_diff(diff, 30)
    marked = [drawn.plain[span.start : span.end] for span in drawn.spans if span.style == "bold underline"]
    assert marked == ["npm", "pnpm or bun"]
    assert [line.rstrip() for line in drawn.plain.split("\n")][-2:] == ["- -- b", "+ ++ c"]
