"""Builds a prompt from its text file, and reads the JSON in the answer."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from typing import Any, TypeVar

import msgspec

from self_evolve.errors import Problem
from self_evolve.models.base import Tier

OWN_PROMPT_MARK = "[self-evolve "
"""The start of every prompt, so that one which a host has saved is never read back as the person's words."""

Ask = Callable[[str, Tier], str]
Shape = TypeVar("Shape")

_MOST_STARTS = 50


def build_prompt(package: str, name: str, data: dict[str, Any]) -> str:
    """Returns the named instructions, then the data as JSON, so that no text in it can pass for an instruction."""
    from importlib.resources import files

    instructions = files(package).joinpath(f"{name}.txt").read_text(encoding="utf-8")
    parts = [f"{json.dumps(key)}: {_as_lines(value)}" for key, value in data.items()]
    closing = "That was the input. Answer with the JSON object alone."
    return f"{OWN_PROMPT_MARK}{name}]\n{instructions}\n# Input\n\n{{\n" + ",\n".join(parts) + f"\n}}\n\n{closing}\n"


def answer_as(shape: type[Shape], answer: str) -> Shape:
    """Returns the first JSON value of that shape. Models wrap it in fences or prose, and some think aloud first."""
    text = answer.rpartition("</think>")[2]
    end = 0
    for start in islice(re.finditer(r"[{\[]", text), _MOST_STARTS):
        if start.start() < end:
            continue
        try:
            value, end = json.JSONDecoder().raw_decode(text, start.start())
            # JSON can spell half a character, which nothing can store or print.
            value = json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
            return msgspec.convert(value, shape, strict=False)
        except (ValueError, RecursionError, msgspec.ValidationError):
            continue
    raise Problem(
        "MODEL_BAD_ANSWER",
        "The model did not answer with the JSON that was asked for.",
        "Run the command again, or choose another model, or none, with `self-evolve model`.",
        consequence="Nothing from this answer was stored.",
        retryable=True,
    )


def valid_items(shape: type[Shape], items: list[Any]) -> list[Shape]:
    """Returns the items that have that shape, so that one bad item does not lose the whole answer."""
    found = []
    for item in items:
        with suppress(msgspec.ValidationError):
            found.append(msgspec.convert(item, shape, strict=False))
    return found


def _as_lines(value: object) -> str:
    encoded = msgspec.json.encode
    if isinstance(value, list) and value:
        return "[\n" + ",\n".join(encoded(item).decode() for item in value) + "\n]"
    return encoded(value).decode()
