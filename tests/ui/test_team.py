import json

import pytest

from self_evolve.workflows.inbox import inbox
from tests.support.control_center import control_center
from tests.support.host_drivers import write

pytestmark = [pytest.mark.anyio, pytest.mark.slow]

CENTS, SIGN = "Keep prices in whole cents.", "Always sign commits."
SLOW, FAST = "Always run the integration tests.", "Never run the integration tests."


@pytest.fixture
def teammate(home, project, monkeypatch):
    (home / ".claude").mkdir(exist_ok=True)
    monkeypatch.setenv("GIT_AUTHOR_EMAIL", "me@example.org")
    monkeypatch.chdir(project)

    def share(name, *rules):
        lessons = [{"rule": rule, "kind": "correction", "times": 2, "sessions": 2} for rule in rules]
        write(project / f".self-evolve/team/{name}.json", json.dumps({"format": 1, "lessons": lessons}))

    return share


async def test_it_sorts_the_teams_lessons_and_drafts_one_side_of_a_dispute(teammate, project):
    write(project / "CLAUDE.md", f"- {SIGN}\n")
    teammate("ada", CENTS, SIGN, SLOW)
    teammate("bo", CENTS, SIGN, FAST)
    write(project / ".self-evolve/team/cy.json", "{")
    async with control_center((80, 24)) as person:
        screen = await person.do("8", "In common 1  Written 1  Disputed 2  One person 0")
        assert "Reported 4 times in 4 sessions by ada, bo" in await person.see(f"▌{CENTS}")
        assert "! Skipped ~/code/shop/.self-evolve/team/cy.json." in screen
        await person.do("o", "Needs review 1", "8", "In common", "right", "Written in ~/code/shop/CLAUDE.md")
        await person.do("right", "Against it", "slash n e v e r enter", f"│ {SLOW}", "d", "It is drafted.")
        await person.see(f"▌{FAST}")
    assert {one.title for one in inbox()} == {CENTS, FAST}


async def test_a_teammates_words_and_name_stay_text(teammate):
    markup = "Use [bold red]tabs[/] [@click=app.quit]here[/]."
    teammate("[b]ada", markup, "Keep \x1b[2J it \u202e short.")
    async with control_center((80, 24)) as person:
        screen = await person.do("8", f"▌{markup}", "", "by [b]ada", "", "Left out 1 lesson of")
    assert not set(screen) & set("\x1b\u202e")


async def test_sharing_shows_the_file_and_writes_it_on_a_yes(teammate, learned, project):
    learned("Never push to main.")
    async with control_center((80, 24)) as person:
        await person.do("8", "Nobody has shared", "s", "Write your file?", "", '"rule": "Never push to main."')
        assert not (project / ".self-evolve/team").exists()
        await person.do("y", "Commit it to share it.", "", "One person 1", "s", "up to date, with 1 lesson.")
    [path] = (project / ".self-evolve/team").iterdir()
    assert [(one["rule"], one["times"]) for one in json.loads(path.read_text())["lessons"]] == [
        ("Never push to main.", 3)
    ]
