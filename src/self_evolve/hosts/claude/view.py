"""What Claude Code tells its model about skills."""

import os
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unicodedata import east_asian_width

from self_evolve.hosts.claude.home import claude_home, settings_layers, state_file
from self_evolve.hosts.common.view.protocol import (
    Entry,
    Loss,
    View,
    first_of_each_name,
    manual_fix,
    once_each,
    out_of_reach,
    rejected,
    switched_off,
)
from self_evolve.hosts.common.view.search import SkillSearch
from self_evolve.hosts.common.view.settings_files import (
    json_file,
    merged,
    plugin_skill_folders,
    positive,
    table,
    tables,
    texts,
)
from self_evolve.hosts.common.view.skill_text import as_reason, load_leniently, why_no_frontmatter
from self_evolve.skills.frontmatter import BOM, Frontmatter, load_block, scalar
from self_evolve.skills.scan import SkillFile
from self_evolve.skills.validity import utf16_length

home = claude_home
LISTS_NAMESAKES = False

_MAX_DESCRIPTION = 1536
_BUILT_IN_SIZE = 6314
_USUAL_SHARE = 0.01
_CONTEXT_CHARACTERS, _SMALL_CONTEXT_CHARACTERS = 3_000_000, 800_000
_SMALL_MODEL = re.compile(r"claude-3|(?:haiku|sonnet|opus)-4(?!.*\[1m\])")

# The block ends at the first three dashes, even in the middle of a line.
_BLOCK = re.compile(r"---[ \t\r]*\n(.*?)---", re.DOTALL)
_SPECIAL = re.compile(r"[{}\[\]*&#!|>%@`]|: ")
_CONTROLS = re.compile(r"[\x00-\x1f]+")
_ALIAS = re.compile(r"[\w.:-]+")
_RUNS = re.compile(r"```!\s*+([^`]+)```|(?<!\S)!`([^`]+)`")
_PUNCTUATION_FIRST = str.maketrans("_-:.", "\1\2\3\4")


def read(file: SkillFile) -> Entry:
    if file.unreadable:
        return rejected(file, file.unreadable)
    frontmatter, body, problem = _split(file.text)
    written = scalar(frontmatter, "description").strip()
    parts = (written or _first_line(body), scalar(frontmatter, "when_to_use"))
    description = _CONTROLS.sub(" ", " - ".join(filter(None, parts))).replace("<", "&lt;").replace(">", "&gt;")
    entry = Entry(file, _name(file), description)
    if problem:
        entry = entry.losing(
            Loss("FRONTMATTER_IGNORED", f"reads no field of it: {problem}", manual_fix(file)), description
        )
    elif not written:
        entry = entry.losing(
            Loss("NO_DESCRIPTION", "finds no description, and shows the first line instead"), description
        )
    elif _ends_mid_line(file.text):
        reason = "ends the frontmatter at the --- inside it, and loses what follows"
        entry = entry.losing(Loss("DESCRIPTION_CUT", reason, "Write the three dashes another way."), description)
    if (length := utf16_length(description)) > _MAX_DESCRIPTION:
        loss = Loss("DESCRIPTION_TOO_LONG", f"cuts its description of {length:,} characters at {_MAX_DESCRIPTION:,}")
        entry = entry.losing(loss, description[: _MAX_DESCRIPTION - 1] + "…")
    if scalar(frontmatter, "disable-model-invocation").lower() in ("true", "yes", "on", "1"):
        return switched_off(entry, "`disable-model-invocation` in its frontmatter")
    if set(texts(frontmatter.fields.get("paths"))) - {"**", ""}:
        reason = "lists it only once the agent has touched a file that matches its `paths`"
        return entry.unlisted(Loss("DISABLED", reason, "Widen or remove `paths` in its frontmatter."))
    return entry


def view(search: SkillSearch) -> View:
    settings = merged(settings_layers(*reversed(search.projects)))
    entries = [_with_settings(read(file), table(settings, "skillOverrides")) for file in _files(search, settings)]
    usage = table(json_file(state_file()), "skillUsage")
    entries, size = _within_budget(first_of_each_name(once_each(entries)), _budget(settings), usage)
    return View(entries, size, used=frozenset(usage))


def commands_on_load(file: SkillFile) -> list[str]:
    frontmatter, body, _ = _split(file.text)
    events = table(frontmatter.fields, "hooks").values()
    hooks = [hook for event in events for group in tables(event) for hook in tables(group.get("hooks"))]
    inline = [block or span for block, span in _RUNS.findall(body)] if "!`" in body or "```!" in body else []
    return [*inline, *(command for hook in hooks for command in texts(hook.get("command")))]


def _split(text: str) -> tuple[Frontmatter, str, str]:
    """Returns the fields, the body, and why there are no fields."""
    text = text.removeprefix(BOM)
    block = _BLOCK.match(text)
    if not block:
        return load_block(""), text, why_no_frontmatter(text)
    frontmatter = load_leniently(re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), block[1]), _needs_quotes)
    if frontmatter.error and "same key twice" not in frontmatter.error:
        return load_block(""), text[block.end() :], as_reason(frontmatter.error)
    return frontmatter, text[block.end() :], ""


def _ends_mid_line(text: str) -> bool:
    block = _BLOCK.match(text.removeprefix(BOM))
    return bool(block and not block[1].endswith("\n"))


def _needs_quotes(key: str, value: str) -> bool:
    is_quoted = value[0] in "\"'" and value[-1] == value[0]
    return not key[0].isspace() and not is_quoted and bool(_SPECIAL.search(value))


def _first_line(body: str) -> str:
    line = re.sub(r"^#+\s+", "", body.strip().partition("\n")[0].strip()) or "Skill"
    return line if len(line) <= 100 else line[:97] + "..."


def _name(file: SkillFile) -> str:
    own = (*file.folders, file.path.stem) if file.is_command else (file.path.parent.name,)
    return ":".join(filter(None, (file.plugin, *own)))


def _files(search: SkillSearch, settings: dict[str, Any]) -> Iterator[SkillFile]:
    """Yields the files in the order of the list, which is also that of precedence."""
    roots = sorted(search.roots("claude"), key=lambda root: root.reach != "global")
    ranks = {root.path: rank for rank, root in enumerate(roots)}
    yield from sorted(search.skills("claude"), key=lambda file: (ranks.get(file.root, 0), _alphabetical(file)))
    for root in roots:
        yield from search.scan.commands_in(root.path.with_name("commands"), root.reach)
    plugins = [] if search.only else list(_plugins(search, settings))
    for name, folder in plugins:
        yield from search.scan.commands_in(folder / "commands", "global", name)
    for name, folder in plugins:
        for skills in plugin_skill_folders(folder):
            yield from search.scan.skills_in(skills, "global", name)


def _alphabetical(file: SkillFile) -> tuple[str, str]:
    return _name(file).casefold().translate(_PUNCTUATION_FIRST), _name(file).swapcase()


def _plugins(search: SkillSearch, settings: dict[str, Any]) -> Iterator[tuple[str, Path]]:
    installed = table(json_file(claude_home() / "plugins/installed_plugins.json"), "plugins")
    for plugin, enabled in table(settings, "enabledPlugins").items():
        for copy in tables(installed.get(plugin)) if enabled else []:
            if all(Path(project) in search.projects for project in texts(copy.get("projectPath"))):
                yield from ((plugin.partition("@")[0], Path(folder)) for folder in texts(copy.get("installPath")))


def _with_settings(entry: Entry, overrides: dict[str, Any]) -> Entry:
    file, setting = entry.file, "its entry under `skillOverrides` in Claude Code's settings"
    if not file.is_command and len(file.folders) != 1 and (file.folders or not file.plugin):
        return out_of_reach(entry, "at that depth")
    if overrides.get(entry.name) in ("off", "user-invocable-only"):
        return switched_off(entry, setting)
    if overrides.get(entry.name) == "name-only" and entry.listed:
        return entry.losing(Loss("DISABLED", f"shows only its name because of {setting}", f"Remove {setting}."), "")
    return entry


def _budget(settings: dict[str, Any]) -> int:
    variables = {**os.environ, **table(settings, "env")}
    if re.fullmatch(r"[1-9]\d{0,9}", chosen := str(variables.get("SLASH_COMMAND_TOOL_CHAR_BUDGET"))):
        return int(chosen)
    is_small = _SMALL_MODEL.search(str(variables.get("ANTHROPIC_MODEL") or settings.get("model")))
    share = positive(settings.get("skillListingBudgetFraction")) or _USUAL_SHARE
    return int((_SMALL_CONTEXT_CHARACTERS if is_small else _CONTEXT_CHARACTERS) * share)


def _within_budget(entries: list[Entry], budget: int, usage: dict[str, Any]) -> tuple[list[Entry], int]:
    """Fits the list to the budget.

    Every name stays. Descriptions go to the most used skills, then to each that fits.
    """
    listed = [entry for entry in entries if entry.listed]
    taken = {entry.name for entry in listed}
    size = _BUILT_IN_SIZE + sum(_width(f"- {entry.name}{_alias(entry, taken)}\n") for entry in listed)
    costs = {entry.name: _width(f": {entry.description}") for entry in listed if entry.description}
    needed, left_out = size + sum(costs.values()), set()
    for name in sorted(costs, key=lambda name: -_recent_use(table(usage, name))):
        if size + costs[name] <= budget:
            size += costs[name]
        else:
            left_out.add(name)
    loss = Loss(
        "OVER_BUDGET",
        f"shows only the name: the list of skills needs {needed:,} characters and may take {budget:,}",
        "Remove skills or plugins, shorten descriptions, or raise `skillListingBudgetFraction` in its settings.",
    )
    return [one.losing(loss, "") if one.listed and one.name in left_out else one for one in entries], size


def _width(text: str) -> int:
    """Returns the width in a terminal's columns, in which the budget is counted."""
    return len(text) if text.isascii() else sum(1 + (east_asian_width(one) in "WF") for one in text)


def _alias(entry: Entry, taken: set[str]) -> str:
    name = scalar(_split(entry.file.text)[0], "name")
    alias = ":".join(filter(None, (entry.file.plugin, name)))
    if entry.file.is_command or not _ALIAS.fullmatch(name) or alias in taken:
        return ""
    taken.add(alias)
    return f" ({alias})"


def _recent_use(usage: dict[str, Any]) -> float:
    weeks = max(0, time.time() - (positive(usage.get("lastUsedAt")) or 0) / 1000) / (7 * 86400)
    return (positive(usage.get("usageCount")) or 0) * max(float(0.5**weeks), 0.1)
