"""What an agent proposes from its shell, with and without a sandbox."""

import shlex
import subprocess
import sys

import pytest

from tests.support.product import snapshot

AGENT = {"CODEX_THREAD_ID": "1"}
RULE = "Never run `git push --force`"


@pytest.fixture
def sandboxed(home, project):
    if sys.platform != "linux" or subprocess.run(["unshare", "-rm", "true"], check=False).returncode:
        pytest.skip("This system cannot make a read-only mount without privileges.")
    return {"cwd": project, "env": AGENT, "fault": ("read_only", str(home))}


@pytest.mark.parametrize(
    "words",
    [
        ["add", RULE],
        ["add", RULE, "--global"],
        ["add", RULE, "--as", "skill"],
        ["add", RULE, "--as", "guard"],
        ["guard", "add", "--command", "git push", "--say", "Ask first."],
    ],
)
def test_review_says_that_it_came_from_an_agents_shell(cli, project, words):
    shown = cli.text("review", cli(*words, cwd=project, env=AGENT)["id"])
    assert "Proposed from an agent's shell." in shown
    assert "Worded by you" not in shown
    assert "You added" not in shown


def test_the_author_is_whoever_worded_it_last(cli, project):
    added = cli("add", RULE, cwd=project, env=AGENT)
    authors = []
    for words, env in [(["--as", "skill"], {}), (["--rule", "Never force"], {}), (["--rule", "Do not force"], AGENT)]:
        cli("draft", added["lesson"], *words, cwd=project, env=env)
        authors.append(cli("review", added["id"])["author"])
    assert authors == ["agent-shell", "person", "agent-shell"]


@pytest.mark.parametrize(
    "words", [[RULE], ["--global", RULE], ["--personal", RULE], ["--as", "guard", RULE], ["--", "-f is for `rm` only"]]
)
def test_in_a_sandbox_with_no_state_the_printed_command_queues_the_change_that_was_shown(
    cli, home, project, sandboxed, words
):
    before = snapshot(home)
    shown = cli("add", *words, **sandboxed)
    assert (shown["queued"], shown["id"], snapshot(home)) == (False, None, before)
    assert shlex.split(shown["command"]) == ["cd", str(project), "&&", "self-evolve", "add", *words]
    queued = cli("review", cli("add", *words, cwd=project)["id"])
    assert (queued["diff"], queued["effects"]) == (shown["diff"], shown["effects"])


def test_a_sandbox_changes_no_other_answer_of_add(cli, project, sandboxed):
    cli.apply(cli("add", RULE, cwd=project))
    assert cli("add", RULE, **sandboxed)["already"]
    assert cli.error("add", "Keep cents", **sandboxed | {"env": {}})["code"] == "STATE_UNWRITABLE"
    cli("exclude", cwd=project)
    assert cli.error("add", "Keep cents", **sandboxed)["code"] == "PROJECT_EXCLUDED"


def test_in_a_sandbox_any_other_command_that_stores_is_passed_on_to_the_person(cli, sandboxed):
    error = cli.error("guard", "add", "--command", "git push", "--say", "Ask.", **sandboxed)
    assert error["code"] == "STATE_UNWRITABLE"
    assert error["suggestion"].endswith("&& self-evolve guard add --command 'git push' --say Ask.")
