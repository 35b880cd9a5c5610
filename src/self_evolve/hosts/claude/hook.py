"""Claude Code's PreToolUse and PostToolUse hooks. The second runs only for a call that did not fail."""

from self_evolve.hosts.common.hook.call import Call, denial, fields, lines_with, text


def call_in(payload: dict[str, object]) -> Call:
    call, given = Call(payload.get("session_id"), payload.get("cwd")), fields(payload.get("tool_input"))
    if payload.get("tool_name") in ("Edit", "MultiEdit", "NotebookEdit", "Write"):
        call.paths = [*filter(None, [text(given.get("file_path") or given.get("notebook_path"))])]
    elif payload.get("tool_name") == "Bash":
        call.command, response = text(given.get("command")), fields(payload.get("tool_response"))
        call.handle = text(response.get("backgroundTaskId"))
        # An exit code that it takes for no error, such as grep's 1, comes with an interpretation.
        is_in_doubt = call.handle or response.get("interrupted") or response.get("returnCodeInterpretation")
        call.succeeded = "tool_response" in payload and not is_in_doubt
    return call


def refusal(reason: str) -> dict[str, object]:
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **denial(reason)}}


def has_succeeded(payload: dict[str, object], handle: str) -> bool:
    """Looks for the notice with which a background command ends."""
    notices = lines_with(text(payload.get("transcript_path")), f"<task-id>{handle}</task-id>")
    return any("<status>completed</status>" in line for line in notices or ())
