"""Copilot CLI's preToolUse and postToolUse hooks. A command's exit code is only in the last line of its result."""

import os

from self_evolve.hosts.common.hook.call import Call, denial, fields, lines_with, patched_paths, text

_EXITED_WELL = "with exit code 0>"
_SHELL_ID = "shellId: "


def call_in(payload: dict[str, object]) -> Call:
    call, tool = Call(payload.get("sessionId"), payload.get("cwd")), payload.get("toolName")
    arguments = payload.get("toolArgs")
    if text(arguments).startswith("{"):  # As its reference gives them, and earlier releases send them.
        import json

        arguments = json.loads(text(arguments))
    given = fields(arguments)
    if tool == "apply_patch":
        call.paths = patched_paths(given.get("input") or given.get("patch") or arguments)
    elif tool in ("create", "edit", "str_replace_editor") and given.get("command") != "view":
        call.paths = [*filter(None, [text(given.get("path"))])]
    elif tool == "bash":
        call.command = text(given.get("command"))
        last = text(fields(payload.get("toolResult")).get("textResultForLlm")).rstrip().rpartition("\n")[2]
        call.succeeded = last.endswith(_EXITED_WELL)
        if _SHELL_ID in last and "exit code" not in last:
            call.handle = last.partition(_SHELL_ID)[2].partition(" ")[0].rstrip(">.,")
    return call


def refusal(reason: str) -> dict[str, object]:
    return denial(reason)


def has_succeeded(payload: dict[str, object], handle: str) -> bool:
    """Looks for the result that the agent has since read from a command that outlived its call."""
    home = os.environ.get("COPILOT_HOME") or os.path.expanduser("~/.copilot")
    events = os.path.join(home, "session-state", text(payload.get("sessionId")), "events.jsonl")
    ended = f"{_SHELL_ID}{handle} completed "
    return any(ended + _EXITED_WELL in line for line in (lines_with(events, ended) or [])[-1:])
