"""Changes one member of a JSON object that may hold comments, and leaves every other byte as it is."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

_TOKEN = re.compile(r'//[^\n]*|/\*.*?\*/|("(?:[^"\\]|\\.)*"|[\w.+-]+|[^\s\ufeff])', re.DOTALL)


class _Member(NamedTuple):
    key: str
    start: int
    value_start: int
    end: int
    comma: int | None


def dumped(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def parsed(text: str) -> dict[str, Any] | None:
    """None unless it is an object. Comments and trailing commas are allowed."""
    words = [token[1] for token in _tokens(text)]
    kept = (word for word, after in zip(words, [*words[1:], ""], strict=False) if word + after not in (",}", ",]"))
    try:
        value = json.loads(" ".join(kept))
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def written(text: str, keys: Sequence[str]) -> str | None:
    """The value under `keys`, as it is spelled."""
    member = _find(text, keys)
    return text[member.value_start : member.end] if member else None


def with_member(text: str, keys: Sequence[str], value: str) -> str:
    """The object that is to hold it must exist. A new member goes first, where no other line needs a comma."""
    if member := _find(text, keys):
        old = text[member.value_start : member.end]
        is_same = parsed(f'{{"": {old}}}') == parsed(f'{{"": {value}}}')
        return text if is_same else text[: member.value_start] + value + text[member.end :]
    brace = _brace(text, keys[:-1])
    assert brace is not None
    head, rest = text[: brace + 1], text[brace + 1 :]
    space = rest[: len(rest) - len(rest.lstrip())]
    indent = "  " if space.endswith("\n") else ""
    return f"{head}{space}{indent}{dumped(keys[-1])}: {value}{',' if _members(text, brace) else ''}{rest}"


def without_member(text: str, keys: Sequence[str]) -> str:
    """The exact reverse of adding it."""
    member, brace = _find(text, keys), _brace(text, keys[:-1])
    if member is None or brace is None:
        return text
    head = text[: member.start]
    # The line break that ends a comment has to stay.
    if not re.search(r"//[^\n]*\s*\Z", text[_end_of_last_token(head) : member.start]):
        head = head.rstrip()
    if member.comma is not None:
        return head + text[member.end : member.comma] + text[member.comma + 1 :]
    for earlier in _members(text, brace)[-2:-1]:
        assert earlier.comma is not None
        head = head[: earlier.comma] + head[earlier.comma + 1 :]
    return head + text[member.end :]


def _tokens(text: str, start: int = 0) -> list[re.Match[str]]:
    return [token for token in _TOKEN.finditer(text, start) if token[1]]


def _end_of_last_token(text: str) -> int:
    return _tokens(text)[-1].end()


def _brace(text: str, keys: Sequence[str]) -> int | None:
    """Where the object under `keys` opens."""
    if not keys:
        return _tokens(text)[0].start()
    member = _find(text, keys)
    return member.value_start if member and text[member.value_start] == "{" else None


def _find(text: str, keys: Sequence[str]) -> _Member | None:
    brace = _brace(text, keys[:-1])
    members = [] if brace is None else _members(text, brace)
    return next((member for member in reversed(members) if member.key == keys[-1]), None)


def _members(text: str, brace: int) -> list[_Member]:
    members: list[_Member] = []
    current: list[re.Match[str]] = []
    depth = 0
    for token in _tokens(text, brace + 1):
        if depth == 0 and token[1] in (",", "}"):
            if current:
                key, _colon, value, *_ = current
                comma = token.start() if token[1] == "," else None
                members.append(_Member(json.loads(key[1]), key.start(), value.start(), current[-1].end(), comma))
            if token[1] == "}":
                break
            current = []
        else:
            depth += (token[1] in ("{", "[")) - (token[1] in ("}", "]"))
            current.append(token)
    return members
