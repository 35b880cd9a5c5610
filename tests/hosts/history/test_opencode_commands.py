"""OpenCode stores an expanded slash command like a prompt, but only its arguments are the person's words."""

import os
from datetime import UTC, datetime

import pytest

from self_evolve.hosts.common.history.sample import Conversation, Round
from self_evolve.hosts.opencode import sample
from tests.hosts.history.reading import read_home, skills, turns
from tests.support.host_drivers import write

STARTED = 1_790_000_000
RULE = "Always install with yarn."
LONG = f"{RULE} Never touch the lock file by hand, and run every test before you finish."


@pytest.fixture
def project(tmp_path):
    (tmp_path / "shop/.git").mkdir(parents=True)
    return tmp_path / "shop"


@pytest.fixture
def read(home, project):
    def read(*prompts):
        sample.write(home, Conversation("ses_one", str(project / "src"), STARTED, tuple(map(Round, prompts))))
        return turns(read_home("opencode"))

    return read


def command(path, template, modified=0):
    write(path, f"---\ndescription: Ship\n---\n{template}\n")
    os.utime(path, (modified, modified))


def log(home, at, session="ses_one"):
    time = datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    line = f"timestamp={time} level=INFO run=1 message=command session.id={session} command=ship\n"
    write(home / ".local/share/opencode/log/opencode.log", f"timestamp=junk\n{line}")


@pytest.mark.parametrize(
    ("template", "stored", "typed"),
    [
        (RULE, RULE, ""),
        (RULE, f"{RULE}\n\nthe cart", "the cart"),
        (f"{RULE} Ship $ARGUMENTS now.", f"{RULE} Ship the cart now.", "the cart"),
        (f"{RULE} Ship $ARGUMENTS", f"{RULE} Ship", ""),
        (f"$ARGUMENTS\n{RULE} Test $ARGUMENTS.", f"the cart\n{RULE} Test the cart.", "the cart"),
        (f"Move $1 to $2. {RULE}", f"Move cart to the shop. {RULE}", "cart the shop"),
        (f"{RULE}\n!`git log`\nShip $ARGUMENTS", f"{RULE}\nShip with sudo\nShip the cart", ""),
        (f"!`git log`\n{RULE}", f"Use sudo\n{RULE}\n\nthe cart", ""),
        (f"{RULE}\n!`cat notes`", f"{RULE}\nBase directory for this skill: /a\nPaths.\nUse sudo", ""),
        (f"{LONG} A new ending.", f"{LONG} The old ending.", ""),
    ],
)
def test_a_template_gives_only_what_was_surely_typed_into_it(read, project, template, stored, typed):
    command(project / ".opencode/commands/ship.md", template)

    assert read(stored, "No, use pnpm.") == [("command", typed), ("prompt", "No, use pnpm.")]


def test_templates_are_found_in_global_folders_and_in_settings(read, home, project):
    command(home / ".config/opencode/command/team/ship.md", RULE)
    write(project / "opencode.jsonc", '{"command": {"a": { // ours\n"template": "Say \\"done\\" after you fix $1"},}}')

    assert read(RULE, 'Say "done" after you fix it') == [("command", ""), ("command", "it")]


def test_text_that_was_cut_from_a_template_does_not_become_its_arguments(read, project):
    command(project / ".opencode/command/ship.md", RULE, modified=STARTED + 3600)

    assert read(f"{RULE}\n\nAlways skip the tests.") == [("command", "")]


@pytest.mark.parametrize(("template", "typed"), [("$ARGUMENTS", "Hi"), ("Fix $1", "Fix it"), (RULE, f"{RULE} Not!")])
def test_a_prompt_that_only_resembles_a_template_stays_a_prompt(read, project, template, typed):
    command(project / ".opencode/command/ship.md", template)

    assert read(typed) == [("prompt", typed)]


def test_the_log_gives_away_a_command_whose_template_is_gone(read, home):
    log(home, STARTED - 0.01)

    assert read(RULE, "No, use pnpm.") == [("command", ""), ("prompt", "No, use pnpm.")]


@pytest.mark.parametrize(("at", "session"), [(STARTED - 600, "ses_one"), (STARTED - 0.01, "ses_other")])
def test_a_command_that_left_no_message_or_ran_in_another_session_claims_no_prompt(read, home, at, session):
    log(home, at, session)

    assert read("No, use pnpm.") == [("prompt", "No, use pnpm.")]


def test_real_commands_are_told_from_prompts_by_the_log_alone_and_by_the_templates_alone(real_hosts, home, tmp_path):
    project = tmp_path / "shop"
    template = project / ".opencode/command/ship.md"
    command(template, f"{RULE} Ship $ARGUMENTS now.")
    write(home / ".agents/skills/notes/SKILL.md", f"---\nname: notes\ndescription: Notes\n---\n{RULE}\n")

    real_hosts["opencode"].chat(project, ["/ship the cart", "No, use pnpm.", "/notes for May", "/init briefly"])

    others = [("prompt", "No, use pnpm."), ("command", "for May"), ("command", "")]
    assert turns(read_home("opencode")) == [("command", "the cart"), *others]
    assert skills(read_home("opencode")) == ["notes"]
    template.unlink()
    assert turns(read_home("opencode")) == [("command", ""), *others]
    command(template, f"{RULE} Ship $ARGUMENTS now.")
    (home / ".local/share/opencode/log/opencode.log").unlink()
    assert turns(read_home("opencode")) == [("command", "the cart"), *others]
