"""Writes a made-up conversation as Copilot CLI would."""

from collections.abc import Iterator
from pathlib import Path

from self_evolve.hosts.common.history.sample import Conversation, Round, iso_time, write_lines

Record = tuple[str, dict[str, object]]


def write(home: Path, conversation: Conversation) -> Path:
    start: dict[str, object] = {
        "sessionId": conversation.session,
        "producer": "copilot-agent",
        "copilotVersion": "1.0.102",
        "selectedModel": "sample",
        "context": {"cwd": conversation.folder},
        "alreadyInUse": False,
    }
    records = [(conversation.started, "session.start", start)]
    if not conversation.headless:
        records.append((conversation.started, "session.model_change", {"source": "startup", "newModel": "sample"}))
    for at, round_ in conversation.timed_rounds():
        records += [(at, kind, data) for kind, data in _records(conversation, at, round_)]
    lines = (
        {
            "type": kind,
            "data": data,
            "id": conversation.id_for(number),
            "timestamp": iso_time(at),
            "parentId": conversation.id_for(number - 1) if number else None,
        }
        for number, (at, kind, data) in enumerate(records)
    )
    return write_lines(home / ".copilot" / "session-state" / conversation.session / "events.jsonl", lines)


def _records(conversation: Conversation, at: float, round_: Round) -> Iterator[Record]:
    yield "user.message", {"content": round_.typed, "delivery": "idle"}
    if conversation.headless:
        yield "system.message", {"role": "system", "content": "You are running in non-interactive mode."}
    if round_.skill:
        yield from _tool(conversation.id_for(at, "skill"), "skill", {"skill": round_.skill}, {})
        yield "skill.invoked", {"name": round_.skill, "trigger": "agent-invoked"}
    for number, step in enumerate(round_.steps):
        if step.thought:
            yield "assistant.reasoning", {"content": step.thought}
        printed = {"content": step.error or step.output} | ({"detailedContent": step.output} if step.output else {})
        result = {"shellExecution": {"exitCode": 1 if step.error else 0}, "result": printed}
        yield from _tool(conversation.id_for(at, number), "bash", {"command": step.command}, dict(result))
    yield "assistant.message", {"content": round_.reply, "toolRequests": []}
    if conversation.headless:
        yield "session.shutdown", {"shutdownType": "routine"}


def _tool(call: str, name: str, arguments: dict[str, str], result: dict[str, object]) -> Iterator[Record]:
    request = {"toolCallId": call, "name": name, "arguments": arguments}
    yield "assistant.message", {"content": "", "toolRequests": [request]}
    yield "tool.execution_start", {"toolCallId": call, "toolName": name, "arguments": arguments}
    yield "tool.execution_complete", {"toolCallId": call, "success": True, **result}
