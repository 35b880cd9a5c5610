"""Reads a Copilot CLI conversation whole, and writes a copy that it can resume."""

import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path
from time import time
from typing import Any

from msgspec import Struct, field

from self_evolve.hosts.common.history.jsonl import LineFormat, open_lines, string_in
from self_evolve.hosts.common.history.protocol import Skipped, Source
from self_evolve.hosts.common.history.sample import iso_time, write_lines
from self_evolve.hosts.common.replay.conversation import Message, Rewind
from self_evolve.hosts.copilot.records import Error, Header, Result


class _Request(Struct, rename="camel"):
    tool_call_id: str = ""
    name: str = ""
    arguments: Any = None


class _Data(Struct, rename="camel"):
    content: str | None = None
    summary_content: str | None = None
    name: str | None = None
    tool_requests: list[_Request] | None = None
    tool_call_id: str = ""
    parent_tool_call_id: str | None = None
    result: Result | None = None
    error: Error | None = None


class _Line(Struct, rename="camel"):
    kind: str = field(default="", name="type")
    id: str = ""
    agent_id: str | None = None
    data: _Data = field(default_factory=_Data)


_USED = {"user.message", "assistant.message", "tool.execution_complete", "skill.invoked", "session.compaction_complete"}
_LINES = LineFormat(_Line, Header, used=frozenset(_USED), unused=frozenset())


def messages(source: Source, so_far: Sequence[Message]) -> Iterator[Message | Rewind]:
    with open_lines(Path(source.path)) as stream:
        for line in _LINES.records(stream, Skipped()):
            data, key = line.data, f"copilot:{line.id}"
            if line.agent_id or data.parent_tool_call_id:
                continue
            if data.summary_content:
                yield from (Rewind(0), Message("user", data.summary_content))
            elif line.kind == "user.message":
                yield Message("user", data.content or "", key)
            elif line.kind == "skill.invoked":
                yield Message("user", data.content or "", skill=data.name or "")
            elif line.kind == "tool.execution_complete":
                text = data.error.message if data.error else string_in(data.result.content) if data.result else ""
                yield Message("result", text, call=data.tool_call_id, failed=data.error is not None)
            elif line.kind == "assistant.message":
                yield Message("assistant", data.content or "")
                for request in data.tool_requests or ():
                    call = request.tool_call_id
                    yield Message(
                        "call", key=f"{key}:{call}", call=call, tool=request.name, arguments=request.arguments
                    )


def write_copy(home: Path, past: Sequence[Message], folder: Path) -> str:
    """Writes a session into that Copilot home, and returns its id."""
    session, now = str(uuid.uuid4()), iso_time(time())
    start = {"sessionId": session, "version": 1, "producer": "copilot-agent", "copilotVersion": "1.0.0"}
    events = [("session.start", start | {"startTime": now, "context": {"cwd": str(folder)}}), *map(_event, past)]
    ids = [str(uuid.uuid4()) for _ in events]
    lines = (
        {"type": kind, "data": data, "id": own, "timestamp": now, "parentId": parent}
        for (kind, data), own, parent in zip(events, ids, [None, *ids], strict=False)
    )
    write_lines(home / "session-state" / session / "events.jsonl", lines)
    return session


def _event(message: Message) -> tuple[str, dict[str, Any]]:
    if message.role == "user":
        return "user.message", {"content": message.text}
    if message.role == "result":
        outcome = {"error": {"message": message.text}} if message.failed else {"result": {"content": message.text}}
        return "tool.execution_complete", {"toolCallId": message.call, "success": not message.failed, **outcome}
    request = {"toolCallId": message.call, "name": message.tool, "arguments": message.arguments, "type": "function"}
    said = {"messageId": str(uuid.uuid4()), "content": message.text}
    return "assistant.message", said | {"toolRequests": [request] if message.role == "call" else []}
