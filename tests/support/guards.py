"""What the tests of guards share."""

import json
import os
import subprocess

from self_evolve.hosts.common.plugin.marketplace import copy_marketplace

AMEND = ("--command", "git commit --amend", "--say", "Make a new commit.")
FILE = ".self-evolve/guards.toml"


def accept(cli, folder, *flags):
    """Adds a guard and applies it."""
    return cli.apply(cli("guard", "add", *flags, cwd=folder))


class Hook:
    """The installed plugin's hooks, run with the command line and the input that Claude Code gives them."""

    def __init__(self, folder):
        self.folder, self.plugin = folder, copy_marketplace() / "self-evolve"

    def events(self):
        return json.loads((self.plugin / "hooks/hooks.json").read_text())["hooks"]

    def send(self, event, payload, **env):
        """Returns what the model is told, or None if the call goes ahead."""
        [[hook]] = (one["hooks"] for one in self.events()[event])
        env = {**os.environ, "CLAUDE_PLUGIN_ROOT": str(self.plugin), **env}
        done = subprocess.run(["sh", "-c", hook["command"]], input=payload, env=env, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        answer = json.loads(done.stdout)["hookSpecificOutput"] if done.stdout else {}
        assert answer.get("permissionDecision", "deny") == "deny"
        return answer.get("permissionDecisionReason")

    def _payload(self, tool, given, session="one", cwd=None, **more):
        call = {"session_id": session, "cwd": str(cwd or self.folder), "tool_name": tool, "tool_input": given}
        return json.dumps(call | more)

    def run(self, command, env=None, **options):
        return self.send("PreToolUse", self._payload("Bash", {"command": command}, **options), **(env or {}))

    def succeed(self, command, **options):
        self.send("PostToolUse", self._payload("Bash", {"command": command}, tool_response={}, **options))

    def edit(self, path, **options):
        return self.send("PreToolUse", self._payload("Edit", {"file_path": str(self.folder / path)}, **options))
