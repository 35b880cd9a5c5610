"""Guards inside each real host, against a scripted model."""

import json
import sqlite3
import subprocess
from contextlib import closing

import pytest

from self_evolve.errors import Problem
from self_evolve.hosts.codex import guard_entry
from self_evolve.hosts.common.plugin.marketplace import marketplace_folder
from self_evolve.hosts.common.plugin.protocol import hook_path
from self_evolve.hosts.names import HOSTS
from tests.hosts.test_plugins import logged_in, trust_hooks
from tests.support.guards import FILE, accept
from tests.support.plugins import plugin_health, wait_for_workers
from tests.support.terminal import Terminal
from tests.support.wire_formats import ToolCall

HEADLESS = {
    "claude": ["-p", "--allowedTools", "Bash,Write"],
    "codex": ["exec", "-s", "danger-full-access", "-"],
    "copilot": ["-s", "--allow-all-tools"],
    "opencode": ["run"],
}
SETTINGS = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "copilot": ".copilot/settings.json",
    "opencode": ".config/opencode/opencode.json",
}
OWN_HOOK = '{"hooks": {"PreToolUse": [\n\t{"hooks": [{"type": "command", "command": "true"}]}\n]}}'
BEFORE = {"claude": '{"theme":  "dark"}', "codex": OWN_HOOK, "copilot": '{"theme":  "dark"}'}
CHECK = "sh check.sh"


def write(host, path):
    if host.name == "codex":
        patch = f"*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch"
        return ToolCall("exec", f"text(await tools.apply_patch({json.dumps(patch)}))")
    return {
        "claude": ToolCall("Write", {"file_path": str(path), "content": "x"}),
        "copilot": ToolCall("create", {"path": str(path), "file_text": "x"}),
        "opencode": ToolCall("write", {"filePath": str(path), "content": "x"}),
    }[host.name]


def trust_guards(codex, folder):
    with Terminal(["codex"], folder) as terminal:
        terminal.wait_until(lambda: terminal.has_drawn("Trust all"), "the question about the new hook")
        config = codex.home / ".codex/config.toml"
        terminal.wait_until(lambda: "pre_tool_use:1:0" in config.read_text(), "trust", repeating="2\r")


def slow_check(host):
    """The calls with which a check outlives its call, and is then waited for."""
    command = f"sleep 1.2 && {CHECK}"
    if host.name == "claude":
        return [ToolCall("Bash", {"command": command, "run_in_background": True}), host.shell("sleep 2.5")]
    if host.name == "codex":
        script = f"text(await tools.exec_command({{cmd: {json.dumps(command)}, yield_time_ms: 250}}))"
        return [ToolCall("exec", script), host.shell("sleep 2.5")]
    if host.name == "copilot":
        started = {"command": command, "description": "Check", "mode": "async", "shellId": "slow"}
        return [ToolCall("bash", started), ToolCall("read_bash", {"shellId": "slow", "delay": 20})]
    return [host.shell(command)]


@pytest.mark.parametrize("name", HOSTS)
def test_each_kind_of_guard_stops_its_call_and_nothing_else(cli, real_hosts, home, name):
    shop = home / "shop"
    subprocess.run(["git", "init", "-q", shop], check=True)
    (shop / "check.sh").write_text("test -e fixed\n")
    host = logged_in(real_hosts, name) if name in ("claude", "codex", "copilot") else real_hosts[name]
    host.trust(shop)
    settings = home / SETTINGS[name]
    settings.parent.mkdir(exist_ok=True)
    before = BEFORE.get(name) or '{"$schema": "https://opencode.ai/config.json", ' + settings.read_text()[1:]
    settings.write_text(before)
    cli("install", name)
    trust_hooks(cli, host, shop)
    accept(cli, shop, "--command", "touch", "--say", "Message of the command.")
    accept(cli, shop, "--path", "generated/**", "--say", "Message of the path.")
    accept(cli, shop, "--command", "mkdir", "--needs", CHECK, "--say", "Message of the check.", "--always")
    if name == "codex":
        assert not plugin_health(cli, name)["trusted"]
        host.run(shop, *HEADLESS[name], stdin="Hello")
        assert plugin_health(cli, name)["fired"], "The plugin's own hooks are still trusted."
        trust_guards(host, shop)
    if name != "opencode":  # Installing again keeps the hooks.
        cli("install", name)
    assert plugin_health(cli, name, cwd=shop)["trusted"]

    shell = host.shell
    calls = [
        *(shell("ls && touch stopped"), shell("echo touch > unguarded"), shell("touch twice"), shell("touch twice")),
        write(host, shop / "generated/a.txt"),
        *(shell(CHECK), shell("mkdir after-failure"), write(host, shop / "fixed")),
        *(shell(CHECK), shell("mkdir after-success"), write(host, shop / "edited"), shell("mkdir after-edit")),
        *(*slow_check(host), shell("mkdir after-slow-success")),
        *(shell(f"echo '<<<<<<<' >> {FILE}"), shell("touch with-broken-file")),
        shell("touch with-no-hook"),
    ]

    def next_call(_request):
        if len(calls) == 1:
            hook_path().unlink()
            (marketplace_folder() / "self-evolve/hooks/run").unlink(missing_ok=True)
        return calls.pop(0) if calls else "Done."

    host.model.script = next_call
    host.run(shop, *HEADLESS[name], stdin="Go on.")
    wait_for_workers()

    made = {path.name for path in shop.iterdir() if not path.name.startswith(".")} - {"check.sh", "fixed", "edited"}
    assert made == {"unguarded", "twice", "after-success", "after-slow-success", "with-broken-file", "with-no-hook"}
    told = max((request.text for request in host.model.requests), key=len)
    assert [told.count(f"Message of the {kind}.") > 0 for kind in ("command", "path", "check")] == [True] * 3
    counts = sorted((one["guard"]["fired"], one["guard"]["insisted"]) for one in cli("outcomes", "--cached"))
    assert counts == [(1, 0), (2, 0), (2, 1)]
    cli("headless", "on")
    cli.learn()
    with closing(sqlite3.connect(cli.state / "state.db")) as db:
        assert db.execute("SELECT sum(failures) FROM receipts").fetchone() == (1,), "Only the first check has failed."

    cli("uninstall", name)
    assert settings.read_text() == before


@pytest.mark.parametrize("before", [None, "", "{}", '{"hooks": {}}', '{\r\n"hooks": {"PreToolUse": [\r\n]}}', OWN_HOOK])
def test_codexs_hook_list_gets_its_bytes_back(home, before):
    path = guard_entry.hooks_path()
    path.parent.mkdir()
    if before is not None:
        path.write_bytes(before.encode())
    for _ in range(2):
        guard_entry.set_entry(wanted=True)
    *own, ours = json.loads(path.read_text())["hooks"]["PreToolUse"]
    assert (len(own), "before-tool" in ours["hooks"][0]["command"]) == (before == OWN_HOOK, True)
    guard_entry.set_entry(wanted=False)
    assert (path.read_bytes().decode() if path.exists() else None) == before


@pytest.mark.parametrize("before", ["{", "[]", '{"hooks": []}', '{"hooks": {"PreToolUse": 1}}'])
def test_a_malformed_hook_list_is_left_alone(home, before):
    path = guard_entry.hooks_path()
    path.parent.mkdir()
    path.write_text(before)
    with pytest.raises(Problem, match="malformed"):
        guard_entry.set_entry(wanted=True)
    assert path.read_text() == before
