"""The names of the hosts. Each is also that of its package and of its program."""

from typing import Literal

HOSTS = {"claude": "Claude Code", "codex": "Codex", "copilot": "Copilot CLI", "opencode": "OpenCode"}
Agent = Literal["claude", "codex", "opencode", "copilot", "pi"]
"""What `--agent` takes, in the order in which PATH is searched for one."""
