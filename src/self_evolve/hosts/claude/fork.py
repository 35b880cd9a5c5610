"""Reads a Claude Code conversation whole, and writes a copy that it can resume."""

import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path
from time import time
from typing import Any

from msgspec import Raw, Struct, field

from self_evolve.hosts.claude.records import Attachment, Header, texts_in
from self_evolve.hosts.claude.wording import SKILL_BODY, without_added_context
from self_evolve.hosts.common.history.jsonl import LineFormat, open_lines
from self_evolve.hosts.common.history.protocol import Skipped, Source
from self_evolve.hosts.common.history.sample import iso_time, write_lines
from self_evolve.hosts.common.history.translate import folder_name
from self_evolve.hosts.common.replay.conversation import Message, Rewind


class _Block(Struct):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    input: Any = None
    tool_use_id: str = ""
    is_error: bool | None = None
    content: Raw = Raw()


class _Said(Struct):
    content: str | list[_Block]


class _Row(Struct, rename="camel"):
    kind: str = field(default="", name="type")
    uuid: str = ""
    parent_uuid: str | None = None
    is_sidechain: bool = False
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None
    message: _Said | None = None
    attachment: Attachment | None = None


_ROWS = LineFormat(_Row, Header, used=frozenset({"user", "assistant", "attachment", "system"}), unused=frozenset())


def messages(source: Source, so_far: Sequence[Message]) -> Iterator[Message | Rewind]:
    lengths: dict[str | None, int] = {}
    with open_lines(Path(source.path)) as stream:
        for row in _ROWS.records(stream, Skipped()):
            if row.is_sidechain or row.is_api_error_message or (row.uuid and row.uuid in lengths):
                continue
            said = list(_said_in(row))
            if row.is_compact_summary and not so_far:
                continue  # It sums up another file, whose times are unknown and may lie in an Off period.
            if row.is_compact_summary:
                lengths = dict.fromkeys(lengths, 0)
                yield Rewind(0)
            elif row.kind == "user" and not row.is_meta and said and said[0].role == "user":
                yield Rewind(lengths.get(row.parent_uuid) or len(so_far))
            yield from said
            lengths[row.uuid] = len(so_far)


def _said_in(row: _Row) -> Iterator[Message]:
    key = f"claude:{row.uuid}"
    if row.attachment and row.attachment.type == "queued_command":
        yield Message("user", "\n".join(texts_in(row.attachment.prompt)), key)
    content = row.message.content if row.message else []
    for block in [_Block("text", content)] if isinstance(content, str) else content:
        if block.type == "tool_use":
            yield Message("call", key=f"{key}:{block.id}", call=block.id, tool=block.name, arguments=block.input)
        elif block.type == "tool_result":
            text = without_added_context("\n".join(texts_in(block.content)))
            yield Message("result", text, call=block.tool_use_id, failed=bool(block.is_error))
        elif block.type == "text" and row.kind == "assistant":
            yield Message("assistant", block.text)
        elif block.type == "text" and block.text.startswith(SKILL_BODY):
            yield Message("user", block.text, skill=folder_name(block.text.partition("\n")[0].strip()))
        elif block.type == "text":
            yield Message("user", without_added_context(block.text), "" if row.is_meta else key)


def write_copy(path: Path, past: Sequence[Message], folder: Path) -> Path:
    session, ids = str(uuid.uuid4()), [str(uuid.uuid4()) for _ in past]
    shared = {"sessionId": session, "cwd": str(folder), "isSidechain": False, "timestamp": iso_time(time())}
    rows, replies = [], 0
    for message, own, parent in zip(past, ids, [None, *ids], strict=False):
        role = "user" if message.role in ("user", "result") else "assistant"
        # The rows of one reply share its id.
        replies += role == "user"
        said = {"role": role, "content": [_block(message)]} | ({"id": f"msg_{replies}"} if role != "user" else {})
        rows.append({"type": role, "uuid": own, "parentUuid": parent, "message": said, **shared})
    return write_lines(path, rows)


def _block(message: Message) -> dict[str, object]:
    if message.role == "call":
        return {"type": "tool_use", "id": message.call, "name": message.tool, "input": message.arguments or {}}
    if message.role == "result":
        return {"type": "tool_result", "tool_use_id": message.call, "content": message.text, "is_error": message.failed}
    return {"type": "text", "text": message.text}
