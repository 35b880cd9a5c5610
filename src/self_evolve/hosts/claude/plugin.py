"""Registers the plugin with Claude Code."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from self_evolve.hosts.claude.home import claude_home
from self_evolve.hosts.common.plugin import marketplace
from self_evolve.hosts.common.plugin.config_file import was_interrupted
from self_evolve.hosts.common.plugin.marketplace import ENABLED, MARKETPLACES, NAME, PLUGIN
from self_evolve.hosts.common.plugin.protocol import Registration, run_installer

HAS_SIDEBAR = False
GUARD_NOTE = ""


def config_files(project: Path | None) -> list[Path]:
    return [_settings(project), claude_home() / "plugins"]


def register(project: Path | None) -> None:
    folder = marketplace.copy_marketplace()
    with marketplace.changing_settings(_settings(project), registered=True):
        _run(project, "marketplace", "add", str(folder))
        _run(project, "install", PLUGIN)


def unregister(project: Path | None) -> None:
    settings = _settings(project)
    steps = {ENABLED: ("uninstall", PLUGIN), MARKETPLACES: ("marketplace", "remove", NAME)}
    needed = [step for section, step in steps.items() if marketplace.entry(settings, section) is not None]
    if needed or was_interrupted(settings):
        with marketplace.changing_settings(settings, registered=False):
            for step in needed if shutil.which("claude") else ():
                _run(project, *step)


def status(project: Path | None) -> Registration:
    return marketplace.registration_in(_settings(project), _settings(None))


def update_tool_hooks(projects: Sequence[Path]) -> None:
    marketplace.update_tool_hooks(claude_home())


def update_skill(*, wanted: bool) -> None:
    marketplace.update_skill(claude_home(), wanted=wanted)


def _settings(project: Path | None) -> Path:
    """Returns the settings file. A project's is the uncommitted one, since our entries hold a path of this machine."""
    return project / ".claude/settings.local.json" if project else claude_home() / "settings.json"


def _run(project: Path | None, *arguments: str) -> None:
    run_installer("claude", "plugin", *arguments, "--scope", "local" if project else "user", folder=project)
