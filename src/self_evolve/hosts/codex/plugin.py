"""Registers the plugin with Codex."""

import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from self_evolve.hosts.codex import guard_entry
from self_evolve.hosts.codex.home import codex_home
from self_evolve.hosts.common.plugin import marketplace
from self_evolve.hosts.common.plugin.config_file import ConfigFile, was_interrupted
from self_evolve.hosts.common.plugin.edits_meanwhile import Syntax, without_members
from self_evolve.hosts.common.plugin.json_text import dumped
from self_evolve.hosts.common.plugin.marketplace import NAME, PLUGIN, copy_marketplace
from self_evolve.hosts.common.plugin.protocol import Registration, run_installer
from self_evolve.hosts.common.plugin.tool_hooks import wanted_events
from self_evolve.skills.reading import text_or_nothing
from self_evolve.text.formats import lenient_toml, toml_table

HAS_SIDEBAR = False
GUARD_NOTE = "Codex gets an entry in its hooks.json, and skips it until you trust it. It asks when it next starts."

_MARKETPLACE_TABLE, _PLUGIN_TABLE = f"[marketplaces.{NAME}]", f'[plugins."{PLUGIN}"]'
_TURN_END_HOOK = f"{PLUGIN}:hooks/hooks.json:stop:0:0"
_SYNTAX = Syntax(is_json=False, without_ours=partial(without_members, {"plugins": PLUGIN, "marketplaces": NAME}))


def config_files(project: Path | None) -> list[Path]:
    with_guards = [guard_entry.hooks_path()] if wanted_events() else []
    return [*dict.fromkeys([_config(project), _config(None)]), *with_guards, codex_home() / "plugins"]


def register(project: Path | None) -> None:
    """Installs for the user, as Codex must. For one project, it is disabled for the user and enabled in the project."""
    folder = str(copy_marketplace())
    everywhere = project is None or status(None).registered
    tables = {
        _MARKETPLACE_TABLE: f'source_type = "local"\nsource = {dumped(folder)}\n',
        _PLUGIN_TABLE: f"enabled = {dumped(everywhere)}\n",
    }
    # Codex refuses a CODEX_HOME that does not exist.
    codex_home().mkdir(mode=0o700, parents=True, exist_ok=True)
    with _changing(_config(None), tables):
        _run("marketplace", "add", folder)
        _run("add", PLUGIN)
    if project:
        with _changing(_config(project), {_PLUGIN_TABLE: "enabled = true\n"}):
            pass


def unregister(project: Path | None) -> None:
    if project is None:
        guard_entry.set_entry(wanted=False)
    config = _config(project)
    steps = {("plugins", PLUGIN): ("remove", PLUGIN), ("marketplaces", NAME): ("marketplace", "remove", NAME)}
    needed = [step for keys, step in steps.items() if _setting(config, *keys) is not None]
    if needed or was_interrupted(config):
        with _changing(config, {_MARKETPLACE_TABLE: "", _PLUGIN_TABLE: ""}):
            for step in needed if project is None and shutil.which("codex") else ():
                _run(*step)


def status(project: Path | None) -> Registration:
    is_installed = _setting(_config(None), "marketplaces", NAME) is not None
    if not (is_installed and _setting(_config(project), "plugins", PLUGIN, "enabled")):
        return Registration(registered=False, trusted=False)
    step = _what_trust_lacks()
    return Registration(registered=True, trusted=step is None, next_step=step)


def update_tool_hooks(projects: Sequence[Path]) -> None:
    is_used = bool(wanted_events()) and any(status(project).registered for project in (None, *projects))
    guard_entry.set_entry(wanted=is_used)


def update_skill(*, wanted: bool) -> None:
    marketplace.update_skill(codex_home(), wanted=wanted)


def _what_trust_lacks() -> str | None:
    config = _config(None)
    for feature in ("plugins", "hooks"):
        if _setting(config, "features", feature) is False:
            return f"Run `codex features enable {feature}`, then start Codex and trust self-evolve's hooks."
    hooks = filter(None, [_TURN_END_HOOK, guard_entry.trust_key()])
    states = [_setting(config, "hooks", "state", hook) or {} for hook in hooks]
    if all(state.get("trusted_hash") and state.get("enabled", True) for state in states):
        return None
    return "Start Codex and trust self-evolve's hooks when it asks, or in /hooks. Until then it skips them."


def _config(project: Path | None) -> Path:
    return (project / ".codex" if project else codex_home()) / "config.toml"


def _setting(config: Path, *keys: str) -> Any:
    value: Any = lenient_toml(text_or_nothing(config))
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _run(*arguments: str) -> None:
    run_installer("codex", "--enable", "plugins", "plugin", *arguments)


@contextmanager
def _changing(config: Path, tables: Mapping[str, str]) -> Iterator[None]:
    """Wraps the installer, which changes line endings, then puts our tables in the person's text.

    A table with no lines is removed.
    """
    file = ConfigFile(config, _SYNTAX)
    file.parsed_by(toml_table)
    with file.watched():
        yield
    text = file.original
    for header, lines in tables.items():
        table = f"\n{header}\n{lines}" if lines else ""
        old = re.search(rf"(?:\r?\n|\A){re.escape(header)}\r?\n(?:\w+ *=.*\n?)*", text)
        text = text[: old.start()] + table + text[old.end() :] if old else text + table
    # Tables that someone has respelled, as inline ones for example, stay as the installer left them.
    edited = lenient_toml(text)
    if edited is not None and (any(tables.values()) or PLUGIN not in edited.get("plugins", {})):
        # Only in a file that we made does no line break come before our first table.
        is_ours = not file.existed or file.original.startswith(tuple(tables))
        file.write((text.removeprefix("\n") or None) if is_ours else text)
    else:
        file.keep()
