"""What OpenCode tells its model about skills."""

import re
from fnmatch import fnmatchcase
from typing import Any

from self_evolve.hosts.common.view.protocol import Entry, View, once_each, rejected, switched_off, with_namesakes_marked
from self_evolve.hosts.common.view.search import SkillSearch
from self_evolve.hosts.common.view.settings_files import merged, table
from self_evolve.hosts.common.view.skill_text import as_reason, is_text, why_no_frontmatter
from self_evolve.hosts.opencode.home import config_folder, config_layers
from self_evolve.skills.frontmatter import BOM, load_block, scalar, split_block
from self_evolve.skills.scan import SkillFile
from self_evolve.text.formats import lenient_json

home = config_folder
LISTS_NAMESAKES = False

_BUILT_IN_SIZE = 520
_MARKUP_SIZE = len(
    "  <skill>\n    <name></name>\n    <description></description>\n    <location></location>\n  </skill>\n"
)
# Without closing dashes, the whole file is taken for YAML.
_BLOCK = re.compile(r"---[ \t\r]*\n(.*?)(?:^---|\Z)", re.DOTALL | re.MULTILINE)
_RUNS = re.compile(r"!`([^`]+)`")
_WITH_COLON = re.compile(r"^(\w+):[ \t]*+(?![\"'])(.*:.*?)[ \t]*\r?$", re.MULTILINE)


def read(file: SkillFile) -> Entry:
    block = _BLOCK.match(file.text.removeprefix(BOM))
    if not block:
        return rejected(file, file.unreadable or why_no_frontmatter(file.text))
    frontmatter = load_block(block[1])
    if error := frontmatter.error:
        frontmatter = load_block(_WITH_COLON.sub(r"\1: |-\n  \2", block[1].replace("\n\t", "\n ")))
    if frontmatter.error:
        return rejected(file, as_reason(error) if split_block(file.text)[0] else why_no_frontmatter(file.text))
    for key in ("name", "description"):
        if frontmatter.fields.get(key) is None:
            return rejected(file, f"it has no {key}")
        if not is_text(frontmatter, key):
            return rejected(file, f"`{key}` is not text, for want of quotes")
    return Entry(file, scalar(frontmatter, "name"), scalar(frontmatter, "description"))


def view(search: SkillSearch) -> View:
    """Returns the whole list, since OpenCode sets no limit."""
    folders = [folder for project in reversed(search.projects) for folder in (project, project / ".opencode")]
    settings = merged(table(lenient_json(layer)) for layer in config_layers(folders))
    rules = table(settings, "permission").get("skill")
    entries = once_each(_with_settings(read(file), table(rules) or {"*": rules}) for file in search.skills("opencode"))
    entries = with_namesakes_marked(entries, "picks either by chance")
    sizes = {
        one.name: len(f"{one.name}{one.description}{one.file.path}") + _MARKUP_SIZE for one in entries if one.listed
    }
    return View(entries, _BUILT_IN_SIZE + sum(sizes.values()))


def commands_on_load(file: SkillFile) -> list[str]:
    """Returns what runs when the skill is used as a slash command. OpenCode looks even across two code spans."""
    return _RUNS.findall(split_block(file.text)[1]) if "!`" in file.text else []


def _with_settings(entry: Entry, rules: dict[str, Any]) -> Entry:
    """Applies the `permission.skill` rules, of which the last that matches decides."""
    action = next((action for pattern, action in reversed(rules.items()) if fnmatchcase(entry.name, pattern)), None)
    return (
        switched_off(entry, "the `deny` under `permission.skill` in OpenCode's settings") if action == "deny" else entry
    )
