"""Registers the plugin with Copilot CLI."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from self_evolve.hosts.common.plugin import marketplace
from self_evolve.hosts.common.plugin.config_file import was_interrupted
from self_evolve.hosts.common.plugin.marketplace import ENABLED, MARKETPLACES, NAME, PLUGIN
from self_evolve.hosts.common.plugin.protocol import Registration, run_installer
from self_evolve.hosts.copilot.home import copilot_home

HAS_SIDEBAR = False
GUARD_NOTE = ""


def config_files(project: Path | None) -> list[Path]:
    return [_settings(project)]


def register(project: Path | None) -> None:
    """Registers the plugin. The installer knows no projects, but Copilot reads the same entries from their settings."""
    folder, settings = marketplace.copy_marketplace(), _settings(project)
    with marketplace.changing_settings(settings, registered=True):
        is_new = marketplace.entry(settings, MARKETPLACES) is None
        if project is None and is_new:
            run_installer("copilot", "plugin", "marketplace", "add", str(folder))
        if project is None and (is_new or marketplace.entry(settings, ENABLED) is None):
            run_installer("copilot", "plugin", "install", PLUGIN)


def unregister(project: Path | None) -> None:
    settings = _settings(project)
    is_known = marketplace.entry(settings, MARKETPLACES) is not None
    if is_known or marketplace.entry(settings, ENABLED) is not None or was_interrupted(settings):
        with marketplace.changing_settings(settings, registered=False):
            if project is None and is_known and shutil.which("copilot"):
                run_installer("copilot", "plugin", "marketplace", "remove", NAME, "--force")


def status(project: Path | None) -> Registration:
    return marketplace.registration_in(_settings(project), _settings(None))


def update_tool_hooks(projects: Sequence[Path]) -> None:
    marketplace.update_tool_hooks()


def update_skill(*, wanted: bool) -> None:
    marketplace.update_skill(wanted=wanted)


def _settings(project: Path | None) -> Path:
    return project / ".github/copilot/settings.local.json" if project else copilot_home() / "settings.json"
