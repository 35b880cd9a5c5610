"""Writes a made-up conversation as Claude Code would."""

import re
from collections.abc import Iterator
from pathlib import Path

from self_evolve.hosts.common.history.sample import Conversation, Round, Step, iso_time, write_lines

Row = dict[str, object]


def write(home: Path, conversation: Conversation) -> Path:
    rows: list[Row] = []
    for at, round_ in conversation.timed_rounds():
        for row in _rows(home, conversation, at, round_):
            envelope: Row = {
                "parentUuid": rows[-1]["uuid"] if rows else None,
                "uuid": conversation.id_for(len(rows)),
                "timestamp": iso_time(at),
                "sessionId": conversation.session,
                "cwd": conversation.folder,
                "isSidechain": False,
                "entrypoint": "sdk-cli" if conversation.headless else "cli",
            }
            rows.append(envelope | row)
    project = re.sub(r"[^A-Za-z0-9]", "-", conversation.folder)
    return write_lines(home / ".claude" / "projects" / project / f"{conversation.session}.jsonl", rows)


def _rows(home: Path, conversation: Conversation, at: float, round_: Round) -> Iterator[Row]:
    typed: Row = {"origin": {"kind": "human"}, "promptSource": "typed"}
    yield _message("user", round_.typed) | ({"promptSource": "sdk"} if conversation.headless else typed)
    if round_.skill:
        call = conversation.id_for(at, "skill")
        yield from _tool(call, "Skill", {"skill": round_.skill}, Step(""))
        body = f"Base directory for this skill: {home / '.claude' / 'skills' / round_.skill}\n"
        yield _message("user", [{"type": "text", "text": body}]) | {"isMeta": True, "sourceToolUseID": call}
    for number, step in enumerate(round_.steps):
        if step.thought:
            yield _message("assistant", [{"type": "thinking", "thinking": step.thought}])
        yield from _tool(conversation.id_for(at, number), "Bash", {"command": step.command}, step)
    yield _message("assistant", [{"type": "text", "text": round_.reply}])


def _tool(call: str, name: str, arguments: Row, step: Step) -> Iterator[Row]:
    yield _message("assistant", [{"type": "tool_use", "id": call, "name": name, "input": arguments}])
    output = f"Exit code 1\n{step.error}" if step.error else step.output or "ok"
    result = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": bool(step.error)}
    yield _message("user", [result]) | ({"toolUseResult": {"stdout": step.output}} if step.output else {})


def _message(role: str, content: object) -> Row:
    return {"type": role, "message": {"role": role, "content": content}}
