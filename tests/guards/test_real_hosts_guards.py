"""Guards inside each real host, against a scripted model."""

import json
import re
import sqlite3
import subprocess
from contextlib import closing

import pytest

from self_evolve.hosts.names import HOSTS
from tests.hosts.test_plugins import logged_in, trust_hooks
from tests.support.guards import FILE, accept
from tests.support.plugins import plugin_health, wait_for_workers
from tests.support.wire_formats import ToolCall

HEADLESS = {
    "claude": ["-p", "--allowedTools", "Bash,Write"],
    "codex": ["exec", "-s", "danger-full-access", "-"],
    "copilot": ["-s", "--allow-all-tools"],
    "opencode": ["run"],
}
SETTINGS = {
    "claude": ".claude/settings.json",
    "codex": ".codex/config.toml",
    "copilot": ".copilot/settings.json",
    "opencode": ".config/opencode/opencode.json",
}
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
    before = settings.exists() and settings.read_text()
    accept(cli, shop, "--command", "touch -c", "--unless", "spared", "--say", "Message of the command.")
    cli("install", name)
    accept(cli, shop, "--command", "touch", "--unless", "-m", "--say", "Message of the command.")
    accept(cli, shop, "--path", "generated/**", "--say", "Message of the path.")
    accept(cli, shop, "--command", "mkdir", "--needs", CHECK, "--say", "Message of the check.", "--always")
    trust_hooks(cli, host, shop)
    assert plugin_health(cli, name, cwd=shop)["trusted"]

    shell = host.shell
    calls = [
        *(shell("ls && touch stopped"), shell("echo touch > unguarded"), shell("touch twice"), shell("touch twice")),
        write(host, shop / "generated/a.txt"),
        *(shell(CHECK), shell("mkdir after-failure"), write(host, shop / "fixed")),
        *(shell(CHECK), shell("mkdir after-success"), write(host, shop / "edited"), shell("mkdir after-edit")),
        *(*slow_check(host), shell("mkdir after-slow-success")),
        *(shell(f"echo '<<<<<<<' >> {FILE}"), shell("touch with-broken-file")),
    ]
    host.model.reply_with(*calls, "Done.")
    host.run(shop, *HEADLESS[name], stdin="Go on.")
    wait_for_workers()

    made = {path.name for path in shop.iterdir() if not path.name.startswith(".")} - {"check.sh", "fixed", "edited"}
    assert made == {"unguarded", "twice", "after-success", "after-slow-success", "with-broken-file"}
    told = max((request.text for request in host.model.requests), key=len)
    assert [told.count(f"Message of the {kind}.") > 0 for kind in ("command", "path", "check")] == [True] * 3
    counts = sorted((one["guard"]["fired"], one["guard"]["insisted"]) for one in cli("outcomes", "--cached"))
    assert counts == [(0, 0), (1, 0), (2, 0), (2, 1)]
    cli("headless", "on")
    cli.learn()
    with closing(sqlite3.connect(cli.state / "state.db")) as db:
        assert db.execute("SELECT sum(failures) FROM receipts").fetchone() == (1,), "Only the first check has failed."

    cli("uninstall", name)
    # Codex itself notes which hooks the person has trusted.
    assert (
        settings.exists() and re.sub(r"\n\[hooks\.state.*\]\n(?:trusted_hash.*\n)?", "", settings.read_text())
    ) == before
