"""The calls that the plugin's `guards.js` reports from OpenCode's `tool.execute` hooks."""

import os

from self_evolve.hosts.common.hook.call import Call, denial, fields, patched_paths, text


def call_in(payload: dict[str, object]) -> Call:
    given = fields(payload.get("args"))
    call = Call(payload.get("session"), payload.get("directory"))
    if payload.get("tool") == "bash":
        call.command, call.succeeded = text(given.get("command")), payload.get("exit") == 0
        call.folder = os.path.join(call.folder, text(given.get("workdir")))
    else:
        call.paths = [*filter(None, [text(given.get("filePath"))]), *patched_paths(given.get("patchText"))]
    return call


def refusal(reason: str) -> dict[str, object]:
    return denial(reason)


def has_succeeded(payload: dict[str, object], handle: str) -> bool:
    """No command outlives its call, so none has a handle."""
    return False
