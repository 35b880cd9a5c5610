"""Reads an OpenCode conversation whole, and writes a copy that it can import."""

import json
import secrets
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct, field
from msgspec.json import Decoder

from self_evolve.hosts.common.history.jsonl import decode
from self_evolve.hosts.common.history.protocol import Source
from self_evolve.hosts.common.replay.conversation import Message, Rewind, with_results
from self_evolve.hosts.opencode import database

COPIED = "self-evolve-copy"
"""The provider that a copy's replies name, which tells them from a new one."""


class _State(Struct):
    input: dict[str, Any] = {}
    output: str = ""
    error: str = ""


class _Part(Struct):
    type: str
    text: str = ""
    ignored: bool = False
    tool: str = ""
    state: _State = field(default_factory=_State)


_PART = Decoder(_Part)


def messages(source: Source, so_far: Sequence[Message]) -> Iterator[Message | Rewind]:
    """Yields nothing for the JSON files of older releases."""
    for message, stored in database.undecoded_parts(source) if source.part else ():
        parts = [(name, part) for name, data in stored if (part := decode(_PART, data)) and not part.ignored]
        text = "\n".join(part.text for _, part in parts if part.type == "text")
        if message.role == "user":
            yield Message("user", text, f"opencode:{message.id}")
        elif bytes(message.summary) == b"true":
            yield from (Rewind(0), Message("user", text))
        else:
            for name, part in parts:
                yield from _answer(name, part)


def _answer(name: str, part: _Part) -> Iterator[Message]:
    state = part.state
    if part.type == "text":
        yield Message("assistant", part.text)
    elif part.type == "tool":
        yield Message("call", key=f"opencode:{name}", call=name, tool=part.tool, arguments=state.input)
        skill = str(state.input.get("name", "")) if part.tool == "skill" else ""
        # Reading a file appends the instruction files that lie near it.
        output = state.output.partition("\n\n<system-reminder>\nInstructions from:")[0]
        yield Message("result", state.error or output, call=name, failed=bool(state.error), skill=skill)


def write_copy(path: Path, past: Sequence[Message], folder: Path, agent: str, model: dict[str, Any]) -> str:
    """Writes a file for `opencode import`, and returns its session's id. The session goes on with `model`."""
    mark = secrets.token_hex(6)
    session, start = f"ses_{mark}", int(time.time() * 1000) - len(past) - 1
    exported, request = [], ""
    for number, (message, result) in enumerate(with_results(past)):
        # Ids are compared as text, and these must come before any that OpenCode makes.
        own, at = f"msg_{number:012x}{mark}", start + number
        info: dict[str, Any] = {"id": own, "sessionID": session, "agent": agent}
        if message.role == "user":
            request, info = own, info | {"role": "user", "time": {"created": at}, "model": model}
        else:
            tokens = {"input": 0, "output": 0, "reasoning": 0, "cache": {"read": 0, "write": 0}}
            info |= {"role": "assistant", "time": {"created": at, "completed": at}, "parentID": request}
            info |= {"providerID": COPIED, "modelID": COPIED}
            info |= {"mode": agent, "path": {"cwd": str(folder), "root": str(folder)}, "cost": 0, "tokens": tokens}
        part = {"id": f"prt_{number:012x}{mark}", "sessionID": session, "messageID": own, **_part(message, result, at)}
        exported.append({"info": info, "parts": [part]})
    about = {"id": session, "slug": mark, "projectID": "global", "directory": str(folder), "title": agent}
    about_time = {"version": "0.0.0", "time": {"created": start, "updated": start}}
    path.write_text(json.dumps({"info": about | about_time, "messages": exported}))
    return session


def _part(message: Message, result: Message, at: int) -> dict[str, Any]:
    if message.role != "call":
        return {"type": "text", "text": message.text}
    done = {"status": "completed", "output": result.text, "title": "", "metadata": {}}
    ended = {"status": "error", "error": result.text} if result.failed else done
    state = {"input": message.arguments, "time": {"start": at, "end": at}, **ended}
    return {"type": "tool", "callID": message.call, "tool": message.tool, "state": state}
