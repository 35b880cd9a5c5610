"""The guards' entry in the person's `hooks.json`.

It cannot be in the plugin: Codex trusts a plugin by its whole content, so the first guard and the last would each
silence the plugin's other hooks until the person had trusted them again.
"""

import shlex
from pathlib import Path

from self_evolve.hosts.codex.home import codex_home
from self_evolve.hosts.common.plugin import json_text
from self_evolve.hosts.common.plugin.config_file import ConfigFile
from self_evolve.hosts.common.plugin.edits_meanwhile import Syntax
from self_evolve.hosts.common.plugin.protocol import hook_path
from self_evolve.hosts.common.plugin.tool_hooks import BEFORE, shared_entry
from self_evolve.skills.reading import text_or_nothing
from self_evolve.text.formats import json_value

_KEYS = ["hooks", "PreToolUse"]
# Spaced as no person writes them, so that what we added can be told from an empty one that was there before.
_NEW_FILE, _NEW_PARTS = "{\n} \n", ("{  }", "[  ]")


def hooks_path() -> Path:
    return codex_home() / "hooks.json"


def trust_key() -> str | None:
    """Returns the name under which Codex notes its trust in the entry, or None if there is no entry."""
    position = _position(text_or_nothing(hooks_path()))
    return None if position is None else f"{hooks_path().resolve()}:pre_tool_use:{position}:0"


def set_entry(*, wanted: bool) -> None:
    """Adds or removes the entry, and leaves every other byte. It goes last, since trust goes by position."""
    if wanted == (trust_key() is not None):
        return
    file = ConfigFile(hooks_path(), Syntax(is_json=True, without_ours=dict))
    text = file.text_or(_NEW_FILE)
    if not file.is_blank:
        file.parsed_by(json_value)
    if wanted:
        for depth, empty in enumerate(_NEW_PARTS, 1):
            found = json_text.written(text, _KEYS[:depth]) if json_text.parsed(text) is not None else "?"
            if found is None:
                text = json_text.with_member(text, _KEYS[:depth], empty)
            elif not found.startswith(empty[0]):
                raise file.malformed('is malformed ("hooks" must be an object, and "PreToolUse" in it a list)')
        text = json_text.with_last_item(text, _KEYS, json_text.dumped(shared_entry(BEFORE, _script())))
    elif (position := _position(text)) is not None:
        text = json_text.without_item(text, _KEYS, position)
        for depth in (2, 1):
            if json_text.written(text, _KEYS[:depth]) == _NEW_PARTS[depth - 1]:
                text = json_text.without_member(text, _KEYS[:depth])
    file.write_without(_NEW_FILE, text)


def _script() -> str:
    return f"{shlex.quote(str(hook_path()))} codex"


def _position(text: str) -> int | None:
    hooks = (json_text.parsed(text) or {}).get(_KEYS[0])
    listed = hooks.get(_KEYS[1]) if isinstance(hooks, dict) else None
    entries = map(json_text.dumped, listed if isinstance(listed, list) else ())
    return next((at for at, entry in enumerate(entries) if json_text.dumped(_script())[1:-1] in entry), None)
