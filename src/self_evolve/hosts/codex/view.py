"""What Codex tells its model about skills."""

import os
import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from self_evolve.hosts.codex.home import codex_home
from self_evolve.hosts.codex.layout import config
from self_evolve.hosts.common.view.protocol import (
    Entry,
    Loss,
    View,
    once_each,
    out_of_reach,
    rejected,
    switched_off,
    with_namesakes_marked,
)
from self_evolve.hosts.common.view.search import SkillSearch
from self_evolve.hosts.common.view.settings_files import merged, plugin_skill_folders, positive, table, tables, texts
from self_evolve.hosts.common.view.skill_text import as_reason, load_leniently, why_no_frontmatter
from self_evolve.skills.frontmatter import BOM, load_block, scalar
from self_evolve.skills.reading import text_or_nothing
from self_evolve.skills.scan import SkillFile
from self_evolve.skills.validity import MAX_DESCRIPTION, MAX_NAME

home = codex_home
LISTS_NAMESAKES = True

_BUILT_IN = {"imagegen": 570, "openai-docs": 624, "skill-creator": 106, "skill-installer": 225}
"""The built-in skills, with the lengths of their descriptions."""
_CONTEXT_TOKENS, _SHARE = 272_000, 0.02
_ROOT_TABLE_ALLOWANCE = 40
_MAKE_ROOM = "Remove skills or plugins, shorten descriptions, or raise `skills.max_context_tokens` in its config.toml."

_BLOCK = re.compile(r"[ \t]*---[ \t\r]*\n((?:[^\n]*+\n)*?)[ \t]*---[ \t\r]*(?:\n|\Z)")
_COMMENT = re.compile(r"[ \t]#.*")


def read(file: SkillFile) -> Entry:
    if file.unreadable or file.text.encode() != file.data:
        return rejected(file, file.unreadable or "the file is not UTF-8 text")
    if file.text.startswith(BOM):
        return rejected(file, "the file starts with a byte order mark")
    block = _BLOCK.match(file.text)
    if not block:
        return rejected(file, why_no_frontmatter(file.text))
    frontmatter = load_block(block[1])
    if frontmatter.error:
        frontmatter = load_leniently(_COMMENT.sub("", block[1]), _needs_quotes)
    name, description = (" ".join(scalar(frontmatter, key).split()) for key in ("name", "description"))
    if frontmatter.error:
        return rejected(file, as_reason(load_block(block[1]).error))
    if not description:
        return rejected(file, "it has no description")
    if len(name) > MAX_NAME:
        return rejected(file, f"its name is longer than {MAX_NAME} characters", "Shorten the name.")
    if not isinstance(frontmatter.fields.get("metadata") or {}, dict):
        return rejected(file, "`metadata` is not a set of `key: value` lines")
    entry = Entry(file, ":".join(filter(None, (file.plugin, name or file.real.parent.name))), description)
    if len(description) > MAX_DESCRIPTION:
        reason = f"cuts its description of {len(description):,} characters at {MAX_DESCRIPTION:,}"
        return entry.losing(Loss("DESCRIPTION_TOO_LONG", reason), description[: MAX_DESCRIPTION - 3] + "...")
    return entry


def view(search: SkillSearch) -> View:
    settings = merged(map(config, [codex_home(), *(project / ".codex" for project in reversed(search.projects))]))
    switches = tables(table(settings, "skills").get("config"))
    off = {str(one.get("name")) for one in switches if one.get("enabled") is False}
    off |= {
        os.path.realpath(path) for one in switches if one.get("enabled") is False for path in texts(one.get("path"))
    }
    files = [file for file in search.skills("codex") if file.folders[:1] != (".system",)]
    entries = once_each(_with_settings(read(file), off) for file in (*files, *_in_plugins(search, settings)))
    entries.sort(key=lambda entry: (entry.file.reach == "global", entry.name))
    entries = with_namesakes_marked(entries, "lists both, so that `$name` loads neither")
    names_only = table(settings, "features").get("omit_skill_descriptions") is not False
    if names_only:
        entries = [
            replace(
                one, description="", losses=tuple(loss for loss in one.losses if loss.code != "DESCRIPTION_TOO_LONG")
            )
            for one in entries
        ]
    context = positive(settings.get("model_context_window")) or _CONTEXT_TOKENS
    budget = positive(table(settings, "skills").get("max_context_tokens")) or context * _SHARE
    entries, size = _within_budget(entries, int(budget), names_only)
    return View(entries, size, names_only)


def commands_on_load(file: SkillFile) -> list[str]:
    """Returns none, since its model reads a skill as it reads any file."""
    return []


def _needs_quotes(_key: str, value: str) -> bool:
    return value[0] not in "\"'|>" and (": " in value or (value[0] in "[{@`" and bool(load_block(f"a: {value}").error)))


def _in_plugins(search: SkillSearch, settings: dict[str, Any]) -> Iterator[SkillFile]:
    if search.only or table(settings, "features").get("plugins") is False:
        return
    for plugin in table(settings, "plugins"):
        name, _, market = plugin.partition("@")
        versions = sorted((codex_home() / "plugins/cache" / market / name).glob("*/"))
        for version in versions[-1:] if table(settings, "plugins", plugin).get("enabled", True) else []:
            for folder in (*plugin_skill_folders(version), version / ".codex-plugin/migrated-command-skills"):
                yield from search.scan.skills_in(folder, "global", name)


def _with_settings(entry: Entry, off: set[str]) -> Entry:
    file = entry.file
    if file.in_dot_folder:
        return out_of_reach(entry, "in folders that start with a dot")
    if file.path != file.real and file.path.is_symlink():
        return rejected(file, "its SKILL.md is a link", "Link the skill's folder instead of the file.")
    if not off.isdisjoint((entry.name, str(file.real))):
        return switched_off(entry, "its `[[skills.config]]` entry in Codex's config.toml")
    policy = table(load_block(text_or_nothing(file.real.with_name("agents") / "openai.yaml")).fields, "policy")
    if policy.get("allow_implicit_invocation") is False:
        return switched_off(entry, "`allow_implicit_invocation: false` in its agents/openai.yaml")
    return entry


def _within_budget(entries: list[Entry], budget: int, names_only: bool) -> tuple[list[Entry], int]:
    """Fits the list to the budget.

    All descriptions are cut to one length. Where even the names do not fit, the last skills are left out.
    """
    listed = [entry for entry in entries if entry.listed]
    roots = {codex_home() / "skills/.system", *(entry.file.root for entry in listed)}
    root_table = "### Skill roots\n" + "".join(f"- `r0` = `{root}`\n" for root in roots)
    room = budget - max(0, _tokens(root_table) - _ROOT_TABLE_ALLOWANCE)
    rows = [(name, "" if names_only else "x" * length, name) for name, length in _BUILT_IN.items()]
    rows += [(entry.name, entry.description, "/".join(entry.file.folders)) for entry in listed]

    def lines(longest: int) -> list[str]:
        return [f"{f'- {name}: {text[:longest]}'.rstrip()} (file: r0/{at}/SKILL.md)\n" for name, text, at in rows]

    lengths = range(1, MAX_DESCRIPTION + 1)
    longest = bisect_right(lengths, room, key=lambda length: sum(map(_tokens, lines(length))))
    shortened = Loss("OVER_BUDGET", f"cuts descriptions at about {longest:,} characters to fit its list", _MAKE_ROOM)
    dropped = Loss("OVER_BUDGET", f"leaves it out: even the names overflow its list of {budget:,} tokens", _MAKE_ROOM)
    size, fitted = len(root_table), {}
    for entry, line in zip([*(None for _ in _BUILT_IN), *listed], lines(longest), strict=True):
        if fits := _tokens(line) <= room:
            room, size = room - _tokens(line), size + len(line)
        if entry and not fits:
            fitted[entry.file.real] = entry.unlisted(dropped)
        elif entry and len(entry.description) > longest:
            fitted[entry.file.real] = entry.losing(shortened, entry.description[:longest])
    return [fitted.get(entry.file.real, entry) for entry in entries], size


def _tokens(text: str) -> int:
    return -(-len(text.encode(errors="replace")) // 4)
