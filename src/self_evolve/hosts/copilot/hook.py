"""Copilot CLI's preToolUse and postToolUse hooks. A command's exit code is only in the last line of its result."""

from self_evolve.hosts.common.hook.call import Call, denial, fields, patched_paths, text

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
    elif tool in ("bash", "read_bash"):
        call.command = text(given.get("command"))
        last = text(fields(payload.get("toolResult")).get("textResultForLlm")).rstrip().rpartition("\n")[2]
        call.succeeded = last.endswith(_EXITED_WELL)
        if "exit code" not in last or tool == "read_bash":
            call.handle = last.partition(_SHELL_ID)[2].partition(" ")[0].rstrip(">.,")
    return call


def refusal(reason: str) -> dict[str, object]:
    return denial(reason)


def has_succeeded(payload: dict[str, object], handle: str) -> bool:
    """Its transcript is written too late to tell. The hook after `read_bash` is told of such a command's end."""
    return False
