"""The hosts, and the parts that each one's package provides. A part is imported when first needed, for a quick start.

A host's name is that of its package and of its program.
"""

import os
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, cast

from self_evolve.hosts.names import HOSTS

if TYPE_CHECKING:
    from self_evolve.hosts.common.history.protocol import History
    from self_evolve.hosts.common.history.sample import SampleWriter
    from self_evolve.hosts.common.model.protocol import HostModel
    from self_evolve.hosts.common.plugin.protocol import Plugin
    from self_evolve.hosts.common.replay.host_stage import HostStage
    from self_evolve.hosts.common.view.listed import Lister
    from self_evolve.hosts.common.view.protocol import Viewer
    from self_evolve.skills.roots import Layout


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


def stage_class(host: str) -> type["HostStage"]:
    return cast("type[HostStage]", _part(host, "replay").STAGE)


def plugin(host: str) -> "Plugin":
    return cast("Plugin", _part(host, "plugin"))


def agent_shell_variable() -> str | None:
    """The variable that shows that an agent, not a person, is running this command."""
    names = (name for host in HOSTS for name in layout(host).AGENT_SHELL_VARIABLES)
    return next((name for name in names if os.environ.get(name)), None)


@cache
def _part(host: str, name: str) -> ModuleType:
    return import_module(f"self_evolve.hosts.{host}.{name}")
