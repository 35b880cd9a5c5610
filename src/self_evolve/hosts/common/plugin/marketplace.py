"""The one plugin folder that Claude Code, Codex and Copilot CLI install, and the settings that name it."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from self_evolve.hosts.common.plugin import json_text
from self_evolve.hosts.common.plugin.config_file import ConfigFile
from self_evolve.hosts.common.plugin.edits_meanwhile import Syntax, without_members
from self_evolve.hosts.common.plugin.protocol import SHIPPED, Registration, copy_plugin, plugins_folder
from self_evolve.hosts.common.plugin.skill import write_skill
from self_evolve.hosts.common.plugin.tool_hooks import write_hooks
from self_evolve.skills.reading import text_or_nothing
from self_evolve.text.formats import json_value

NAME = "self-evolve"
PLUGIN = f"{NAME}@{NAME}"
MARKETPLACES, ENABLED = "extraKnownMarketplaces", "enabledPlugins"

# Spaced as no host or person writes them, so that what we added can be told from an empty one that was there before.
_NEW_FILE, _NEW_SECTION = "{\n} \n", "{ }"
_SYNTAX = Syntax(is_json=True, without_ours=partial(without_members, {ENABLED: PLUGIN, MARKETPLACES: NAME}))


def marketplace_folder() -> Path:
    return plugins_folder() / "marketplace"


def copy_marketplace() -> Path:
    from importlib.metadata import version

    return copy_plugin(SHIPPED / "marketplace", "marketplace", {"VERSION": version("self-evolve")})


def update_tool_hooks(host_home: Path | None = None) -> None:
    for copy in _copies(host_home):
        write_hooks(copy)


def update_skill(host_home: Path | None = None, *, wanted: bool) -> None:
    for copy in _copies(host_home):
        write_skill(copy, wanted=wanted)


def _copies(host_home: Path | None) -> list[Path]:
    """Returns the marketplace's plugin, and the copies in a host's cache, from which some of its releases load it."""
    cached = (host_home / "plugins/cache" / NAME / NAME).glob("*") if host_home else ()
    return [marketplace_folder() / NAME, *cached]


def entry(settings: Path, section: str) -> object:
    """Returns our entry in one section of a JSON settings file, or None."""
    found = (json_text.parsed(text_or_nothing(settings)) or {}).get(section)
    return found.get(PLUGIN if section == ENABLED else NAME) if isinstance(found, dict) else None


def registration_in(settings: Path, user_settings: Path) -> Registration:
    if entry(settings, ENABLED) is not True:
        return Registration(registered=False, trusted=False)
    for path in (settings, user_settings):
        if (json_text.parsed(text_or_nothing(path)) or {}).get("disableAllHooks"):
            return Registration(registered=True, trusted=False, next_step=f"Remove disableAllHooks from {path}.")
    return Registration(registered=True, trusted=True)


@contextmanager
def changing_settings(path: Path, *, registered: bool) -> Iterator[None]:
    """Wraps a host's installer, which reorders keys and drops comments, then puts our entries in the person's text."""
    file = ConfigFile(path, _SYNTAX)
    _checked_settings(file)
    with file.watched():
        yield
    before, text = _checked_settings(file), file.text_or(_NEW_FILE)
    source = {"source": {"source": "directory", "path": str(marketplace_folder())}}
    for section, key, ours in ((ENABLED, PLUGIN, True), (MARKETPLACES, NAME, source)):
        if registered:
            if section not in before:
                text = json_text.with_member(text, [section], _NEW_SECTION)
            text = json_text.with_member(text, [section, key], json_text.dumped(ours))
        else:
            text = json_text.without_member(text, [section, key])
            if json_text.written(text, [section]) == _NEW_SECTION:
                text = json_text.without_member(text, [section])
    file.write_without(_NEW_FILE, text)


def _checked_settings(file: ConfigFile) -> dict[str, object]:
    found = {} if file.is_blank else file.parsed_by(json_value)
    if not (isinstance(found, dict) and all(isinstance(found.get(one, {}), dict) for one in (MARKETPLACES, ENABLED))):
        raise file.malformed(f'is malformed (it, "{ENABLED}" and "{MARKETPLACES}" must each be an object)')
    return found
