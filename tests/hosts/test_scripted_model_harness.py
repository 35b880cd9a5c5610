"""What the end-to-end tests rely on when they drive a real host."""

import subprocess

import pytest

from self_evolve.hosts.common.history.events import Context, Turn
from self_evolve.hosts.common.history.protocol import Skipped
from self_evolve.hosts.registry import history
from tests.support.host_drivers import DRIVERS, write
from tests.support.processes import eventually, running_in

SKILL_ROOTS = {"claude": ".claude", "codex": ".agents", "copilot": ".github", "opencode": ".opencode"}
pytestmark = pytest.mark.parametrize("name", DRIVERS)


@pytest.fixture
def project(home):
    subprocess.run(["git", "init", "--quiet", home / "shop"], check=True)
    return home / "shop"


def test_each_chat_is_recorded_as_a_persons_session(real_hosts, home, project, name):
    chats = [["Run the tests", "No, use pnpm, not npm. I told you before."], ["Add a users table"]]

    for prompts in chats:
        real_hosts[name].chat(project, prompts)

    reader = history(name)
    sessions = [list(reader.read(source, Skipped())) for source in reader.sources()]
    typed = [[event.text for event in events if isinstance(event, Turn)] for events in sessions]
    contexts = {(event.folder, event.headless) for events in sessions for event in events if isinstance(event, Context)}
    assert sorted(typed) == sorted(chats)
    assert contexts == {(str(project.resolve()), False)}
    assert eventually(lambda: not running_in(home))


def test_a_host_lists_a_skill_only_where_it_is_installed(real_hosts, home, project, name):
    write(
        project / SKILL_ROOTS[name] / "skills/use-pnpm/SKILL.md",
        "---\nname: use-pnpm\ndescription: Use pnpm.\n---\nDo.\n",
    )

    assert real_hosts[name].listed_skills(project) - real_hosts[name].listed_skills(home) == {"use-pnpm"}
