"""Writes a made-up conversation as OpenCode would."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from self_evolve.hosts.common.history.sample import Conversation, Round

Data = dict[str, object]

SCHEMA = """
CREATE TABLE IF NOT EXISTS session (
    id TEXT PRIMARY KEY, parent_id TEXT, directory TEXT, title TEXT, version TEXT, permission TEXT, revert TEXT,
    time_created INTEGER, time_updated INTEGER);
CREATE TABLE IF NOT EXISTS message (
    id TEXT PRIMARY KEY, session_id TEXT, time_created INTEGER, time_updated INTEGER, data TEXT);
CREATE TABLE IF NOT EXISTS part (
    id TEXT PRIMARY KEY, message_id TEXT, session_id TEXT, time_created INTEGER, time_updated INTEGER, data TEXT);
CREATE INDEX IF NOT EXISTS message_session ON message (session_id, time_created, id);
CREATE INDEX IF NOT EXISTS part_message ON part (message_id, id);
CREATE INDEX IF NOT EXISTS part_session ON part (session_id);
"""
HEADLESS_PERMISSION = json.dumps([{"permission": "question", "pattern": "*", "action": "deny"}])


def write(home: Path, conversation: Conversation) -> Path:
    path = home / ".local" / "share" / "opencode" / "opencode.db"
    path.parent.mkdir(parents=True, exist_ok=True)
    session = conversation.session
    started = at = int(conversation.started * 1000)
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(SCHEMA)
        database.execute("DELETE FROM message WHERE session_id = ?", (session,))
        database.execute("DELETE FROM part WHERE session_id = ?", (session,))
        for at, role, parts in _messages(conversation):
            message = f"msg_{conversation.id_for(at)}"
            data = json.dumps({"role": role, "time": {"created": at, "completed": at}})
            database.execute("INSERT INTO message VALUES (?, ?, ?, ?, ?)", (message, session, at, at, data))
            for number, part in enumerate(parts):
                row = (f"prt_{message}_{number:04}", message, session, at, at, json.dumps(part))
                database.execute("INSERT INTO part VALUES (?, ?, ?, ?, ?, ?)", row)
        database.execute(
            "INSERT OR REPLACE INTO session VALUES (?, NULL, ?, 'Sample', '1.18.33', ?, NULL, ?, ?)",
            (session, conversation.folder, HEADLESS_PERMISSION if conversation.headless else None, started, at),
        )
    return path


def _messages(conversation: Conversation) -> Iterator[tuple[int, str, list[Data]]]:
    for at, round_ in conversation.timed_rounds():
        yield int(at * 1000), "user", [{"type": "text", "text": round_.typed}]
        yield int(at * 1000) + 1, "assistant", list(_answer(conversation, at, round_))


def _answer(conversation: Conversation, at: float, round_: Round) -> Iterator[Data]:
    if round_.skill:
        yield _tool(conversation.id_for(at, "skill"), "skill", input={"name": round_.skill})
    for number, step in enumerate(round_.steps):
        if step.thought:
            yield {"type": "reasoning", "text": step.thought}
        call, printed = conversation.id_for(at, number), step.error or step.output
        metadata = {"exit": 1 if step.error else 0, "output": printed}
        yield _tool(call, "bash", input={"command": step.command}, output=printed, metadata=metadata)
    yield {"type": "text", "text": round_.reply}


def _tool(call: str, name: str, **state: object) -> Data:
    return {"type": "tool", "tool": name, "callID": call, "state": {"status": "completed", **state}}
