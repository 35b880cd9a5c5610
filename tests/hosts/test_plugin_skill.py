"""The plugin's skill inside each real host, against a scripted agent that does what the skill says."""

import json
import os
import re
import shlex
import subprocess

import pytest

from self_evolve.hosts.common.plugin.protocol import launcher_path
from tests.hosts.test_plugins import logged_in
from tests.support.install_hosts import FOLDER
from tests.support.plugins import SKILL_LISTED, wait_for_workers
from tests.support.product import snapshot

RULE = "Don't edit `dist/` or $OUT by hand"
HEADLESS = {
    "claude": ["-p", "--allowedTools", "Bash,Skill"],
    "copilot": ["-s", "--allow-all-tools", "--allow-all-paths"],
    "opencode": ["run"],
}


@pytest.fixture
def shop(cli, home, history, real_hosts):
    subprocess.run(["git", "init", "-q", home / "shop"], check=True)
    history.correct(folder=home / "shop")
    cli.learn()
    yield home / "shop"
    wait_for_workers()


def load_skill(host):
    if host.name == "codex":
        return host.shell("cat ~/.codex/plugins/cache/self-evolve/self-evolve/*/skills/self-evolve/SKILL.md")
    return host.load("self-evolve:self-evolve" if host.name == "claude" else "self-evolve")


def report_add_and_approve(cli, host, folder, arguments):
    """Returns what the model had been sent by the end."""
    [learned] = cli("inbox")
    commands = (["report"], ["inbox"], ["add", RULE], cli.approval(learned))
    calls = (host.shell(shlex.join(map(str, [launcher_path(), *words]))) for words in commands)
    before = snapshot(folder)
    host.model.reply_with(load_skill(host), *calls, "Done.")
    host.run(folder, *arguments, stdin="What do I keep correcting? Make that a rule.")
    told = host.model.requests[-1].text
    assert SKILL_LISTED[host.name] in told
    assert f"run it as `{launcher_path()}`" in told
    assert "in 3 sessions" in told
    assert f"{learned['id']}  Use pnpm, not npm." in told
    assert f"+- {RULE}" in told
    assert "Only you can" in told
    assert "shows that this is an agent's shell" in told
    assert cli("review", learned["id"])["state"] == "pending"
    assert {path for path, data in snapshot(folder).items() - before.items() if ".git" not in path.parts} == set()
    return told


@pytest.mark.parametrize("name", HEADLESS)
def test_an_agent_reports_and_proposes_but_cannot_approve(cli, real_hosts, shop, monkeypatch, name):
    host = real_hosts[name] if name == "opencode" else logged_in(real_hosts, name)
    if name == "opencode":  # It loads a skill with ripgrep, which it would download. Codex comes with one.
        ripgrep = next(FOLDER.glob("node_modules/@openai/codex-*/vendor/*/*/rg"))
        monkeypatch.setenv("PATH", str(ripgrep.parent), prepend=os.pathsep)
    assert "make that a rule" in cli.text("install", name)
    told = report_add_and_approve(cli, host, shop, HEADLESS[name])
    [added] = (one for one in cli("inbox") if one["title"] == RULE)
    assert f"self-evolve review {added['id']}" in told
    assert cli("review", added["id"])["author"] == "agent-shell"


def test_in_codexs_sandboxes_add_shows_the_change_and_a_command_that_works(cli, real_hosts, home, shop):
    codex = logged_in(real_hosts, "codex")
    cli("install", "codex")
    for mode in ("read-only", "workspace-write"):
        # A real home is not in the temporary folder, to which the second may write.
        arguments = ["exec", "-s", mode, "-c", "sandbox_workspace_write.exclude_slash_tmp=true", "-"]
        told = report_add_and_approve(cli, codex, shop, arguments)
        [command] = re.findall(r"in your own terminal:\\n  (.*?)\\n", told)
    assert len(cli("inbox")) == 1

    subprocess.run(["sh", "-c", json.loads(f'"{command}"')], cwd=home, check=True, capture_output=True)
    [added] = (one for one in cli("inbox") if one["title"] == RULE)
    assert added["target"].startswith(str(shop))
