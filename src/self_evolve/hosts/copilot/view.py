"""What Copilot CLI tells its model about skills."""

import re
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Any

from self_evolve.hosts.common.view.protocol import (
    Entry,
    Loss,
    View,
    first_of_each_name,
    once_each,
    out_of_reach,
    rejected,
    switched_off,
)
from self_evolve.hosts.common.view.search import SkillSearch
from self_evolve.hosts.common.view.settings_files import json_file, merged, plugin_skill_folders, table, tables, texts
from self_evolve.hosts.common.view.skill_text import as_reason, is_text, why_no_frontmatter
from self_evolve.hosts.copilot.home import copilot_home
from self_evolve.skills.frontmatter import Frontmatter, load_block, scalar, split_block
from self_evolve.skills.scan import SkillFile
from self_evolve.skills.validity import MAX_DESCRIPTION, MAX_NAME, utf16_length

home = copilot_home
LISTS_NAMESAKES = False

_BUDGET = 15_000
_BUILT_IN_SIZE = 770
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._: -]*")


def read(file: SkillFile) -> Entry:
    block, body = split_block(file.text)
    if file.unreadable or (block is None and not file.is_command):
        return rejected(file, file.unreadable or why_no_frontmatter(file.text))
    frontmatter = load_block(block or "")
    name = scalar(frontmatter, "name") or (file.path.stem if file.is_command else file.path.parent.name)
    description = scalar(frontmatter, "description")
    if why := as_reason(frontmatter.error) if frontmatter.error else _wrong_type(frontmatter):
        return rejected(file, why)
    if len(name) > MAX_NAME or not _NAME.fullmatch(name):
        why = f"a name is at most {MAX_NAME} ASCII letters, digits, spaces and . _ : -"
        return rejected(file, why, "Give it a name of lowercase letters, digits and hyphens.")
    entry = Entry(file, name.replace(" ", "-"), description)
    if (length := utf16_length(description)) > MAX_DESCRIPTION:
        reason = f"skips it: its description has {length:,} characters, and the limit is {MAX_DESCRIPTION:,}"
        return entry.unlisted(Loss("DESCRIPTION_TOO_LONG", reason))
    if not description.strip():
        lines = [line.strip() for line in body.split("\n") if line.strip() and not line.lstrip().startswith("#")]
        opening = "" if "description" in frontmatter.fields else " ".join(lines[:3])[:MAX_DESCRIPTION]
        entry = entry.losing(Loss("NO_DESCRIPTION", "finds no description to choose it by"), opening)
    if frontmatter.fields.get("disable-model-invocation"):
        return switched_off(entry, "`disable-model-invocation` in its frontmatter")
    return entry


def view(search: SkillSearch) -> View:
    in_projects = [project / ".github/copilot/settings.json" for project in reversed(search.projects)]
    settings = merged(map(json_file, [copilot_home() / "config.json", copilot_home() / "settings.json", *in_projects]))
    files, off = list(_files(search, settings)), texts(settings.get("disabledSkills"))
    skill_folders = {(file.root, file.folders) for file in files if file.folders and not file.is_command}
    entries = first_of_each_name(once_each(_with_settings(read(file), skill_folders, off) for file in files))
    ranks = {root: rank for rank, root in enumerate(dict.fromkeys(file.root for file in files))}
    return _within_budget(sorted(entries, key=lambda entry: (ranks[entry.file.root], entry.name)))


def commands_on_load(file: SkillFile) -> list[str]:
    """Returns none, since it hands the body to the model as it is."""
    return []


def _wrong_type(frontmatter: Frontmatter) -> str:
    fields = frontmatter.fields
    for key in ("name", "description", "argument-hint", "allowed-tools"):
        is_tool_list = key == "allowed-tools" and isinstance(fields.get(key), list)
        if key in fields and not is_text(frontmatter, key) and not is_tool_list:
            return f"`{key}` is empty" if fields[key] is None else f"`{key}` is not text, for want of quotes"
    for key in ("user-invocable", "disable-model-invocation"):
        if key in fields and (not isinstance(fields[key], bool) or is_text(frontmatter, key)):
            return f"`{key}` is neither true nor false"
    return ""


def _files(search: SkillSearch, settings: dict[str, Any]) -> Iterator[SkillFile]:
    """Yields the files in the order of precedence, which is also that of the list."""
    skills, plugins = search.skills("copilot"), [] if search.only else list(_plugins(settings))
    yield from (file for file in skills if file.reach == "project")
    for name, plugin in plugins:
        yield from (
            file for folder in plugin_skill_folders(plugin) for file in search.scan.skills_in(folder, "global", name)
        )
    yield from (file for file in skills if file.reach == "global")
    commands = [
        file for project in search.projects for file in search.scan.commands_in(project / ".claude/commands", "project")
    ]
    commands += [
        file for name, plugin in plugins for file in search.scan.commands_in(plugin / "commands", "global", name)
    ]
    yield from (file for file in commands if not file.folders)


def _plugins(settings: dict[str, Any]) -> Iterator[tuple[str, Path]]:
    enabled = table(settings, "enabledPlugins")
    for copy in sorted(copilot_home().glob("installed-plugins/*/*/")):
        if enabled.get(f"{copy.name}@{copy.parent.name}", True):
            yield copy.name, copy
    # A marketplace that is a folder is read where it lies.
    for market in table(settings, "extraKnownMarketplaces"):
        for folder in map(Path, texts(table(settings, "extraKnownMarketplaces", market, "source").get("path"))):
            offer = merged(json_file(folder / at / "marketplace.json") for at in (".claude-plugin", ".github/plugin"))
            for plugin in tables(offer.get("plugins")):
                if enabled.get(f"{plugin.get('name')}@{market}"):
                    yield from ((str(plugin["name"]), folder / source) for source in texts(plugin.get("source")))


def _with_settings(entry: Entry, skill_folders: set[tuple[Path, tuple[str, ...]]], off: list[str]) -> Entry:
    file = entry.file
    if file.in_dot_folder:
        return out_of_reach(entry, "in folders that start with a dot")
    if any((file.root, file.folders[:depth]) in skill_folders for depth in range(1, len(file.folders))):
        return out_of_reach(entry, "inside another skill")
    if entry.name in off:
        return switched_off(entry, "its entry under `disabledSkills` in Copilot CLI's settings")
    return entry


def _within_budget(entries: list[Entry]) -> View:
    """Fits the list to the budget. From the first skill that does not fit, the rest are only named."""
    needed = sum(_size(entry) for entry in entries if entry.listed)
    loss = Loss(
        "OVER_BUDGET",
        f"shows only the name: the list of skills needs {needed:,} characters and may take {_BUDGET:,}",
        "Remove skills or plugins, shorten descriptions, or switch some off with `/skills` in Copilot CLI.",
    )
    wanted, size, fitted = 0, 0, []
    for entry in entries:
        wanted += _size(entry) if entry.listed else 0
        fits = wanted <= _BUDGET
        if entry.listed:
            size += _size(entry) if fits else len(f"{entry.name}, ")
        fitted.append(entry if fits or not entry.listed else entry.losing(loss, ""))
    return View(fitted, size + (_BUILT_IN_SIZE if needed <= _BUDGET else 0))


def _size(entry: Entry) -> int:
    location = "plugin" if entry.file.plugin else "project" if entry.file.reach == "project" else "user"
    fields = {"name": entry.name, "description": escape(entry.description), "location": location}
    return utf16_length(
        "<skill>\n" + "".join(f"  <{tag}>{text}</{tag}>\n" for tag, text in fields.items()) + "</skill>\n"
    )
