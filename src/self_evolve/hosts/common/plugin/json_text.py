"""Changes one member or item of JSON that may hold comments, and leaves every other byte as it is.

The text must be one that `parsed` accepts. Removing is the exact reverse of adding.
"""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from self_evolve.text.formats import lenient_json

_TOKEN = re.compile(r'//[^\n]*|/\*.*?(?:\*/|\Z)|("(?:[^"\\]|\\.)*+"|[\w.+-]+|[^\s\ufeff])', re.DOTALL)


class _Part(NamedTuple):
    """A member of an object, or an item of a list."""

    key: str | None
    start: int
    value_start: int
    end: int
    comma: int | None


def dumped(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def parsed(text: str) -> dict[str, Any] | None:
    """Returns the object in the text, or None if it holds anything else."""
    value = lenient_json(text)
    return value if isinstance(value, dict) else None


def written(text: str, keys: Sequence[str]) -> str | None:
    """Returns the value under `keys`, as it is spelled."""
    member = _find(text, keys)
    return text[member.value_start : member.end] if member else None


def with_member(text: str, keys: Sequence[str], value: str) -> str:
    """Returns the text with `value` under `keys`. The object that is to hold it must exist."""
    if member := _find(text, keys):
        is_same = lenient_json(text[member.value_start : member.end]) == lenient_json(value)
        return text if is_same else text[: member.value_start] + value + text[member.end :]
    return _put_first(text, keys[:-1], f"{dumped(keys[-1])}: {value}")


def without_member(text: str, keys: Sequence[str]) -> str:
    member = _find(text, keys)
    return _cut(text, _parts(text, keys[:-1]), member) if member else text


def with_item(text: str, keys: Sequence[str], value: str) -> str:
    """Returns the text with `value` first in the list under `keys`, which must exist."""
    return _put_first(text, keys, value)


def with_last_item(text: str, keys: Sequence[str], value: str) -> str:
    """Returns the text with `value` last in the list under `keys`, which must exist."""
    if not (items := _parts(text, keys)):
        opening = _opening(text, keys)
        assert opening is not None
        return text[: opening + 1] + value + text[opening + 1 :]
    return f"{text[: items[-1].end]}, {value}{text[items[-1].end :]}"


def without_item(text: str, keys: Sequence[str], position: int) -> str:
    items = _parts(text, keys)
    return _cut(text, items, items[position])


def _put_first(text: str, keys: Sequence[str], new: str) -> str:
    """Inserts a part at the start, where it brings its own comma and no other line changes."""
    opening = _opening(text, keys)
    assert opening is not None
    head, rest = text[: opening + 1], text[opening + 1 :]
    space = rest[: len(rest) - len(rest.lstrip())]
    indent = "  " if space.endswith("\n") else ""
    return f"{head}{space}{indent}{new}{',' if _parts(text, keys) else ''}{rest}"


def _cut(text: str, parts: list[_Part], part: _Part) -> str:
    """Takes out the part, the space before it, and one comma."""
    head = text[: part.start]
    *_, last = _TOKEN.finditer(head)
    # The line break that ends a comment has to stay.
    if not last[0].startswith("//"):
        head = head.rstrip()
    if part.comma is not None:
        return head + text[part.end : part.comma] + text[part.comma + 1 :]
    for earlier in parts[-2:-1]:
        assert earlier.comma is not None
        head = head[: earlier.comma] + head[earlier.comma + 1 :]
    return head + text[part.end :]


def _tokens(text: str, start: int = 0) -> Iterator[re.Match[str]]:
    return (token for token in _TOKEN.finditer(text, start) if token[1])


def _opening(text: str, keys: Sequence[str]) -> int | None:
    """Returns the position at which the object or list under `keys` opens."""
    if not keys:
        return next(_tokens(text)).start()
    member = _find(text, keys)
    return member.value_start if member and text[member.value_start] in "{[" else None


def _find(text: str, keys: Sequence[str]) -> _Part | None:
    return next((part for part in reversed(_parts(text, keys[:-1])) if part.key == keys[-1]), None)


def _parts(text: str, keys: Sequence[str]) -> list[_Part]:
    if (opening := _opening(text, keys)) is None:
        return []
    parts: list[_Part] = []
    current: list[re.Match[str]] = []
    depth = 0
    for token in _tokens(text, opening + 1):
        if depth == 0 and token[1] in (",", "}", "]"):
            if current:
                key, value = (json.loads(current[0][1]), current[2]) if text[opening] == "{" else (None, current[0])
                comma = token.start() if token[1] == "," else None
                parts.append(_Part(key, current[0].start(), value.start(), current[-1].end(), comma))
            if token[1] != ",":
                break
            current = []
        else:
            depth += (token[1] in ("{", "[")) - (token[1] in ("}", "]"))
            current[3:] = [token]  # Only its key, its value's start and its end matter.
    return parts
