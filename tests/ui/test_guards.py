import pytest

from tests.support.control_center import control_center
from tests.support.guards import AMEND, FILE, Hook, accept
from tests.support.host_drivers import write

pytestmark = [pytest.mark.anyio, pytest.mark.slow]

PULLED = 'pulled = { command = "git push --force", say = "Do [b]not[/b] force it." }\n'


@pytest.fixture(autouse=True)
def _in_the_project(project, monkeypatch):
    monkeypatch.chdir(project)


async def test_it_shows_how_often_a_guard_fired_and_removes_it_only_on_a_yes(cli, project):
    hook = Hook(project)
    accept(cli, project, *AMEND)
    for session in ("one", "two", "three", "three"):
        hook.run("git commit --amend", session=session)
    async with control_center((80, 24)) as person:
        screen = await person.do("7", "fired 3, complied 2")
        assert ("Insisted     1 time" in screen, "a Accept" in screen) == (True, False)
        await person.do("o", "Applied 1", "", "▌Stop `git commit --amend`.", "7", "r Remove")
        await person.do("r", "Remove this guard?", "n", "The guard stays.")
        assert hook.run("git commit --amend", session="four")
        await person.do("r", "Remove this guard?", "y", "This project has no guard.")
    assert cli("guard", "list", "--all", cwd=project) == []


async def test_a_pulled_guard_stops_nothing_until_it_is_accepted(cli, project):
    write(project / FILE, PULLED)
    async with control_center((80, 24)) as person:
        await person.do("7", "not accepted", "", "Do [b]not[/b] force it.", "a", "Accept this guard?")
        assert cli("guard", "list", cwd=project) == []
        await person.do("y", "fired 0, complied 0")
    assert [one["id"] for one in cli("guard", "list", cwd=project)] == ["pulled"]


async def test_a_broken_file_is_named(project):
    write(project / FILE, "<<<<<<< HEAD\n")
    async with control_center((80, 24)) as person:
        await person.do("1", "A guard may not work")
        await person.do("7", "This cannot be read.", "", "guards.toml")
