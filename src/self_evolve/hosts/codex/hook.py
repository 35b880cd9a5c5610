"""Codex's PreToolUse hook. No hook is told an exit code, so a command's result is looked up in the rollout."""

from self_evolve.hosts.common.hook.call import Call, denial, fields, lines_with, patched_paths, text

_EXITED_WELL = ('"exit_code":0', "Process exited with code 0\\n", '"Exit code: 0\\n')


def call_in(payload: dict[str, object]) -> Call:
    call, given = Call(payload.get("session_id"), payload.get("cwd")), fields(payload.get("tool_input"))
    if payload.get("tool_name") == "apply_patch":
        call.paths = patched_paths(given.get("command"))
    elif payload.get("tool_name") == "Bash":
        call.command, call.handle = text(given.get("command")), text(payload.get("tool_use_id"))
    return call


def refusal(reason: str) -> dict[str, object]:
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **denial(reason)}}


def has_succeeded(payload: dict[str, object], handle: str) -> bool:
    """An ephemeral session has no rollout. Having been run must then do, or nothing could satisfy the guard."""
    records = lines_with(text(payload.get("transcript_path")), f'"{handle}"')
    if records is None:
        return True
    items = [line for line in records if '"exit_code":' in line]
    return any(sign in line for line in items or records for sign in _EXITED_WELL[: 1 if items else None])
