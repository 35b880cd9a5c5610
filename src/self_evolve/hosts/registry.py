"""Says which host has which part, and imports a part when it is first needed, for a quick start.

A part is a module in the host's package. Every host has `history` and `sample`. The others are optional, so code that
uses one loops over `hosts_with(part)`. A host with `view` or `listing` also needs `layout`.
"""

import os
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import TYPE_CHECKING, Literal, cast

from self_evolve.errors import Problem
from self_evolve.hosts.names import HOSTS

if TYPE_CHECKING:
    from self_evolve.hosts.common.history.protocol import History, Retention
    from self_evolve.hosts.common.history.sample import SampleWriter
    from self_evolve.hosts.common.history.usage import Usage
    from self_evolve.hosts.common.hook.protocol import ToolHook
    from self_evolve.hosts.common.model.protocol import HostModel
    from self_evolve.hosts.common.model.provider import Provider
    from self_evolve.hosts.common.plugin.protocol import Plugin
    from self_evolve.hosts.common.replay.conversation import Forker
    from self_evolve.hosts.common.replay.host_stage import HostStage
    from self_evolve.hosts.common.view.listed import Lister
    from self_evolve.hosts.common.view.protocol import Viewer
    from self_evolve.skills.roots import Layout

Part = Literal[
    "history",
    "sample",
    "layout",
    "view",
    "listing",
    "model",
    "provider",
    "replay",
    "fork",
    "plugin",
    "hook",
    "retention",
    "usage",
]

_PURPOSES: dict[Part, str] = {
    "history": "read the history of",
    "sample": "write a sample history for",
    "layout": "find the skills and instruction files of",
    "view": "tell which skills are shown to the model of",
    "listing": "ask for the skill list of",
    "model": "call a model through",
    "provider": "keep the provider's settings of",
    "replay": "replay requests on",
    "fork": "continue a recorded conversation on",
    "plugin": "set up a plugin for",
    "hook": "guard the tool calls of",
    "retention": "tell how long history is kept by",
    "usage": "count the tokens of",
}
_FIRST_AGENTS = ("claude", "codex", "opencode")


@cache
def hosts_with(part: Part) -> tuple[str, ...]:
    """Returns the hosts that have the part, in the order of `HOSTS`, without importing it."""
    return tuple(host for host in HOSTS if find_spec(f"self_evolve.hosts.{host}.{part}"))


def require_part(host: str, part: Part) -> None:
    if host not in hosts_with(part):
        message = f"self-evolve cannot {_PURPOSES[part]} {HOSTS.get(host, host)}."
        raise Problem("HOST_NOT_SUPPORTED", message, f"Use one of: {', '.join(hosts_with(part))}.")


def history(host: str) -> "History":
    return cast("History", _part(host, "history"))


def sample_writer(host: str) -> "SampleWriter":
    return cast("SampleWriter", _part(host, "sample"))


def layout(host: str) -> "Layout":
    return cast("Layout", _part(host, "layout"))


def lister(host: str) -> "Lister":
    return cast("Lister", _part(host, "listing"))


def viewer(host: str) -> "Viewer":
    return cast("Viewer", _part(host, "view"))


def model_class(host: str) -> type["HostModel"]:
    return cast("type[HostModel]", _part(host, "model").MODEL)


def provider(host: str) -> "Provider":
    return cast("Provider", _part(host, "provider"))


def stage_class(host: str) -> type["HostStage"]:
    return cast("type[HostStage]", _part(host, "replay").STAGE)


def forker(host: str) -> "Forker":
    return cast("Forker", _part(host, "fork"))


def plugin(host: str) -> "Plugin":
    return cast("Plugin", _part(host, "plugin"))


def tool_hook(host: str) -> "ToolHook":
    return cast("ToolHook", _part(host, "hook"))


def retention(host: str) -> "Retention":
    return cast("Retention", _part(host, "retention"))


def usage(host: str) -> "Usage":
    return cast("Usage", _part(host, "usage"))


def agents() -> tuple[str, ...]:
    """Returns the programs that `--agent` takes, in the order in which PATH is searched for one."""
    return tuple(dict.fromkeys([*_FIRST_AGENTS, *hosts_with("model"), "pi"]))


def agent_shell_variable() -> str | None:
    """Returns the variable that shows that an agent, not a person, is running this command."""
    names = (name for host in hosts_with("layout") for name in layout(host).AGENT_SHELL_VARIABLES)
    return next((name for name in names if os.environ.get(name)), None)


@cache
def _part(host: str, part: Part) -> ModuleType:
    require_part(host, part)
    return import_module(f"self_evolve.hosts.{host}.{part}")
