"""Reads an endpoint's chat completion."""

from dataclasses import dataclass

import msgspec
from msgspec import Raw, Struct


class _Part(Struct):
    type: str = "text"
    text: object = None


class _Message(Struct):
    content: str | list[_Part | str] | None = None
    tool_calls: list[dict[str, Raw]] | None = None


class _Choice(Struct):
    message: _Message
    finish_reason: str | None = None


class _Reply(Struct):
    choices: list[_Choice]
    usage: object = None
    """The token counts, of any shape: odd counts are no reason to lose an answer."""


@dataclass(frozen=True)
class Completion:
    text: str
    finish_reason: str | None
    used_tool: bool
    prompt_tokens: int
    """The tokens read, or 0 where the server reports none. The same goes for `answer_tokens`."""
    answer_tokens: int

    @property
    def was_cut_off(self) -> bool:
        return self.finish_reason in ("length", "model_length", "max_tokens")


def completion_in(body: bytes) -> Completion | None:
    try:
        reply = msgspec.json.decode(body, type=_Reply)
        choice = reply.choices[0]
    except (ValueError, RecursionError, IndexError):
        return None
    content = choice.message.content or ""
    parts = [_Part(text=part) if isinstance(part, str) else part for part in _as_list(content)]
    usage = reply.usage if isinstance(reply.usage, dict) else {}
    read, cached = _count(usage, "prompt_tokens"), _count(usage.get("prompt_tokens_details"), "cached_tokens")
    return Completion(
        # The other parts hold a model's reasoning, which is no part of its answer.
        text="".join(p.text for p in parts if p.type in ("text", "output_text") and isinstance(p.text, str)).strip(),
        finish_reason=choice.finish_reason,
        used_tool=bool(choice.message.tool_calls) or any(part.type == "tool_use" for part in parts),
        # Cached tokens belong in the prompt's count. More of them than that means the server left them out.
        prompt_tokens=read + cached if cached > read else read,
        answer_tokens=_count(usage, "completion_tokens"),
    )


def _as_list(content: str | list[_Part | str]) -> list[_Part | str]:
    return [content] if isinstance(content, str) else content


def _count(counts: object, name: str) -> int:
    count = counts.get(name) if isinstance(counts, dict) else None
    return count if isinstance(count, int) and 0 < count < 2**32 else 0
