"""The four hosts by name. Their parts are imported when first needed, which keeps start-up quick."""

import os
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, cast

if TYPE_CHECKING:
    from self_evolve.hosts.history import History
    from self_evolve.hosts.view import Viewer
    from self_evolve.skills.roots import Layout

HOSTS = {"claude": "Claude Code", "codex": "Codex", "copilot": "Copilot CLI", "opencode": "OpenCode"}


@cache
def history(host: str) -> "History":
    return cast("History", import_module(f"self_evolve.hosts.{host}.history"))


def layout(host: str) -> "Layout":
    return cast("Layout", import_module(f"self_evolve.hosts.{host}.layout"))


def viewer(host: str) -> "Viewer":
    return cast("Viewer", import_module(f"self_evolve.hosts.{host}.view"))


def agent_shell_variable() -> str | None:
    """The variable that shows that an agent, not a person, is running this command."""
    names = (name for host in HOSTS for name in import_module(f"self_evolve.hosts.{host}.layout").AGENT_SHELL_VARIABLES)
    return next((name for name in names if os.environ.get(name)), None)
