"""Writes a made-up conversation as Codex would."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from self_evolve.hosts.common.history.sample import Conversation, Round, Step, iso_time, write_lines

Record = tuple[str, dict[str, object]]


def write(home: Path, conversation: Conversation) -> Path:
    meta: dict[str, object] = {
        "id": conversation.session,
        "timestamp": iso_time(conversation.started),
        "cwd": conversation.folder,
        "source": "exec" if conversation.headless else "cli",
        "thread_source": "user",
        "history_mode": "paginated",
    }
    records = [(conversation.started, "session_meta", meta)]
    for at, round_ in conversation.timed_rounds():
        records += [(at, kind, payload) for kind, payload in _records(home, conversation, at, round_)]
    started = datetime.fromtimestamp(conversation.started, UTC)
    name = f"{started:%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S}-{conversation.session}.jsonl"
    lines = (
        {"timestamp": iso_time(at), "ordinal": ordinal, "type": kind, "payload": payload}
        for ordinal, (at, kind, payload) in enumerate(records)
    )
    return write_lines(home / ".codex" / "sessions" / name, lines)


def _records(home: Path, conversation: Conversation, at: float, round_: Round) -> Iterator[Record]:
    yield "turn_context", {"cwd": conversation.folder}
    yield _item("UserMessage", conversation.id_for(at), content=[{"type": "text", "text": round_.typed}])
    skill_file = home / ".agents" / "skills" / round_.skill / "SKILL.md"
    skill_read = [Step(f"cat '{skill_file}'")] if round_.skill else []
    for number, step in enumerate([*skill_read, *round_.steps]):
        yield from _command(conversation.id_for(at, number), step)
    yield _item("AgentMessage", conversation.id_for(at, "reply"), content=[{"type": "Text", "text": round_.reply}])
    yield "event_msg", {"type": "task_complete"}


def _command(call: str, step: Step) -> Iterator[Record]:
    status, code = ("failed", 1) if step.error else ("completed", 0)
    argv = ["/bin/bash", "-lc", step.command]
    arguments = json.dumps({"cmd": step.command})
    printed = step.error or step.output
    output = f"Process exited with code {code}\nOutput:\n{printed}"
    if step.thought:
        yield "response_item", {"type": "reasoning", "summary": [{"type": "summary_text", "text": step.thought}]}
    yield "response_item", {"type": "function_call", "name": "exec_command", "arguments": arguments, "call_id": call}
    yield _item("CommandExecution", call, command=argv, status=status, exit_code=code, aggregated_output=printed)
    yield "response_item", {"type": "function_call_output", "call_id": call, "output": output}


def _item(kind: str, id_: str, **fields: object) -> Record:
    return "event_msg", {"type": "item_completed", "item": {"type": kind, "id": id_, **fields}}
