"""Puts the hooks around tool calls into the plugin's copies while guards need them, and takes them out again.

They are no part of the shipped plugin, so that a person with no guard pays nothing.
"""

import json
from collections.abc import Sequence
from pathlib import Path

from self_evolve.hosts.common.plugin.protocol import SHIPPED, copy_script, hook_path, plugins_folder
from self_evolve.skills.reading import text_or_nothing
from self_evolve.store.saving import replace_file

BEFORE, AFTER = "before-tool", "after-tool"
_SHIPPED_HOOKS = SHIPPED / "marketplace/self-evolve/hooks"
_SHARED = {BEFORE: ("PreToolUse", "Bash|Edit|MultiEdit|NotebookEdit|Write|apply_patch"), AFTER: ("PostToolUse", "Bash")}
_COPILOTS = {
    BEFORE: ("preToolUse", "bash|create|edit|str_replace_editor|apply_patch"),
    AFTER: ("postToolUse", "bash|read_bash"),
}
_SECONDS = 5
# Copilot denies a call whose hook fails, and the others take the shell's own exit code 2 for a denial.
_COMMAND = "sh {script} {event} 2>/dev/null || true"


def wanted_events() -> list[str]:
    return [event for event in (BEFORE, AFTER) if event in text_or_nothing(_events_path())]


def set_wanted_events(events: Sequence[str]) -> None:
    """Notes the events for each host's `update_tool_hooks`. An earlier release's script does not know them."""
    if events:
        copy_script(hook_path())
        replace_file(_events_path(), " ".join(events).encode())
    else:
        _events_path().unlink(missing_ok=True)


def shared_entry(event: str, script: str) -> dict[str, object]:
    """Returns an entry of the hook list that Claude Code and Codex share, which runs the script for the event."""
    command = _COMMAND.format(script=script, event=event)
    return {"matcher": _SHARED[event][1], "hooks": [{"type": "command", "command": command, "timeout": _SECONDS}]}


def write_hooks(plugin: Path) -> None:
    """Rewrites the hook lists in one copy of the marketplace's plugin, if it is there."""
    shared, copilots = {}, {}
    for event in wanted_events():
        shared[_SHARED[event][0]] = [shared_entry(event, '"${CLAUDE_PLUGIN_ROOT}/hooks/run"')]
        name, tools = _COPILOTS[event]
        command = _COMMAND.format(script='"$COPILOT_PLUGIN_ROOT/hooks/run"', event=event)
        copilots[name] = [{"type": "command", "matcher": tools, "bash": command, "timeoutSec": _SECONDS}]
    for file, added in (("hooks.json", shared), ("copilot.json", copilots)):
        if (plugin / "hooks" / file).is_file():
            shipped = (_SHIPPED_HOOKS / file).read_bytes()
            whole = json.loads(shipped)
            whole["hooks"] |= added
            replace_file(plugin / "hooks" / file, json.dumps(whole, indent=2).encode() if added else shipped)


def _events_path() -> Path:
    return plugins_folder() / "tool-hooks"
