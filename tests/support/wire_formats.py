"""One reply, as each of the three APIs that the hosts speak would send it."""

import json
from dataclasses import dataclass
from uuid import uuid4


@dataclass(frozen=True)
class ToolCall:
    """`arguments` is a dict, or a string for Codex's free-form tools."""

    name: str
    arguments: dict | str


def _new_id(prefix):
    return f"{prefix}_{uuid4().hex[:24]}"


def _named_events(events):
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def anthropic_stream(reply, model):
    if isinstance(reply, ToolCall):
        block = {"type": "tool_use", "id": _new_id("toolu"), "name": reply.name, "input": {}}
        delta, stop = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}, "tool_use"
    else:
        block = {"type": "text", "text": ""}
        delta, stop = {"type": "text_delta", "text": reply}, "end_turn"
    usage = {"input_tokens": 10, "output_tokens": 5}
    message = {"id": _new_id("msg"), "type": "message", "role": "assistant", "model": model, "content": []}
    return _named_events(
        [
            {"type": "message_start", "message": {**message, "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
            {"type": "message_stop"},
        ]
    )


def responses_stream(reply, _model):
    if not isinstance(reply, ToolCall):
        content = [{"type": "output_text", "text": reply}]
        item = {"type": "message", "id": _new_id("msg"), "role": "assistant", "content": content}
    else:
        item = {"id": _new_id("item"), "call_id": _new_id("call"), "name": reply.name}
        if isinstance(reply.arguments, str):
            item |= {"type": "custom_tool_call", "input": reply.arguments}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(reply.arguments)}
    response = {"id": _new_id("resp"), "usage": {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}}
    return _named_events(
        [
            {"type": "response.created", "response": response},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": response},
        ]
    )


def _chat_message(reply):
    if not isinstance(reply, ToolCall):
        return {"role": "assistant", "content": reply}, "stop"
    function = {"name": reply.name, "arguments": json.dumps(reply.arguments)}
    call = {"index": 0, "id": _new_id("call"), "type": "function", "function": function}
    return {"role": "assistant", "tool_calls": [call]}, "tool_calls"


def chat_stream(reply, model):
    message, stop = _chat_message(reply)
    common = {"id": _new_id("chatcmpl"), "object": "chat.completion.chunk", "created": 1, "model": model}
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
    chunks = [
        {**common, "choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        {**common, "choices": [{"index": 0, "delta": {}, "finish_reason": stop}], "usage": usage},
    ]
    return "".join(f"data: {line}\n\n" for line in [*map(json.dumps, chunks), "[DONE]"])


def chat_completion(reply, model):
    message, stop = _chat_message(reply)
    return json.dumps({"model": model, "choices": [{"index": 0, "message": message, "finish_reason": stop}]})


STREAMS = {"/messages": anthropic_stream, "/responses": responses_stream, "/chat/completions": chat_stream}
