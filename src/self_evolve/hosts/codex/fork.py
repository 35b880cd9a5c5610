"""Reads a Codex conversation whole, and writes a copy that it can fork."""

import json
import time
import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.json import Decoder

from self_evolve.hosts.codex.history import open_rollout
from self_evolve.hosts.codex.records import OUTPUTS, USED, Header, Line, text_in
from self_evolve.hosts.codex.rollout import Rollout
from self_evolve.hosts.common.history.events import Event, Reply, SkillLoad, ToolCall, Turn
from self_evolve.hosts.common.history.jsonl import LineFormat, decode
from self_evolve.hosts.common.history.protocol import Skipped, Source
from self_evolve.hosts.common.history.sample import iso_time, write_lines
from self_evolve.hosts.common.replay.conversation import Message, Rewind

_LINES = LineFormat(Line, Header, used=USED | {"compacted"}, unused=frozenset())
_ARGUMENTS = Decoder(dict[str, object])


def messages(source: Source, so_far: Sequence[Message]) -> Iterator[Message | Rewind]:
    # The history reader knows each dialect, gives the keys, and passes over the recorded AGENTS.md.
    rollout = Rollout(source)
    with open_rollout(Path(source.path)) as stream:
        for line in _LINES.records(stream, Skipped()):
            body = line.payload or line
            if line.kind == "compacted" and body.message:
                yield from (Rewind(0), Message("user", body.message))
            elif body.type == "thread_rolled_back" and body.num_turns:
                turns = [place for place, message in enumerate(so_far) if message.role == "user" and message.key]
                yield Rewind(min(turns[-body.num_turns :], default=0))
            yield from _said_in(line, list(rollout.events([line])))


def _said_in(line: Line, events: Sequence[Event]) -> Iterator[Message]:
    body = line.payload or line
    call = body.call_id or body.id or ""
    skill = next((event.name for event in events if isinstance(event, SkillLoad)), "")
    if line.kind in OUTPUTS:
        yield Message("result", text_in(body.output), call=call, skill=skill)
    elif skill and line.kind == "message":
        yield Message("user", text_in(body.content), skill=skill)
    for event in events:
        if isinstance(event, Turn):
            yield Message("user", event.text, event.key)
        elif isinstance(event, Reply):
            yield Message("assistant", event.text)
        elif isinstance(event, ToolCall):
            as_object = decode(_ARGUMENTS, text_in(body.arguments).encode() or bytes(body.action))
            given = body.input or as_object or {}
            yield Message("call", key=event.key, call=call, tool=body.name or event.tool, arguments=given)


def write_copy(home: Path, past: Sequence[Message], folder: Path) -> str:
    """Writes a rollout into that Codex home, and returns its session's id."""
    session, now = str(uuid.uuid4()), iso_time(time.time())
    meta = {"id": session, "timestamp": now, "cwd": str(folder), "originator": "codex_exec", "cli_version": "0.0.0"}
    free_text = {message.call for message in past if isinstance(message.arguments, str)}
    items = (("response_item", _item(message, is_free_text=message.call in free_text)) for message in past)
    # After a turn that has no end, Codex tells its model that the person interrupted it.
    start, end = (("event_msg", {"type": kind, "turn_id": session}) for kind in ("task_started", "task_complete"))
    records = [("session_meta", meta), start, *items, end]
    lines = ({"timestamp": now, "type": kind, "payload": body} for kind, body in records)
    write_lines(home / "sessions" / time.strftime(f"%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S-{session}.jsonl"), lines)
    return session


def _item(message: Message, *, is_free_text: bool) -> dict[str, object]:
    kind = "custom_tool_call" if is_free_text else "function_call"
    if message.role == "result":
        return {"type": f"{kind}_output", "call_id": message.call, "output": message.text}
    if message.role == "call":
        given = {"input": message.arguments} if is_free_text else {"arguments": json.dumps(message.arguments)}
        return {"type": kind, "call_id": message.call, "name": message.tool, **given}
    part = {"type": "input_text" if message.role == "user" else "output_text", "text": message.text}
    return {"type": "message", "role": message.role, "content": [part]}
