"""What a session-start hook is given, and what it prints. Standard library only, because the host waits."""

import json
import os


def is_attended() -> bool:
    """Whether a person is at the session. Only Claude Code tells a hook that a run is headless."""
    return os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") != "0"


def answer(host: str, *, to_person: str, to_model: str) -> str:
    if host == "copilot":
        lines = [{"type": "progress", "message": to_person}] if to_person else []
        lines += [{"additionalContext": to_model}] if to_model else []
        return "".join(f"{json.dumps(line)}\n" for line in lines)
    fields: dict[str, object] = {"systemMessage": to_person} if to_person else {}
    if to_model:
        fields["hookSpecificOutput"] = {"hookEventName": "SessionStart", "additionalContext": to_model}
    return json.dumps(fields) if fields else ""
