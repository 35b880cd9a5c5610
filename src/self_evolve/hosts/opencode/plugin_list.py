"""The `plugin` list of a config file, which is JSON with comments. Edits leave every other byte as it is.

`without(with_entry(text, spec), spec)` is `text` again.
"""

import json
import re
from collections.abc import Iterator

from msgspec import Struct

_TOKEN = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:[^"\\]|\\.)*+"|[\[\]{},:]|[^\s\ufeff\[\]{},:"/]+', re.DOTALL)
_SPACE = re.compile(r"\s*")


class _Value(Struct, frozen=True):
    start: int
    end: int
    parts: "list[_Value]"
    """A list's items, or an object's keys and values in turn."""
    comma: int | None = None
    """Where the comma after it is."""


def entries(text: str) -> list[str]:
    listed = _plugin_list(text)
    return [spec for item in (listed.parts if listed else []) if (spec := _spec(text, item))]


def with_entry(text: str, spec: str) -> str:
    """`text` must hold an object. The entry goes first, so that it brings its own comma."""
    root, listed, quoted = _parse(text), _plugin_list(text), json.dumps(spec, ensure_ascii=False)
    assert root is not None
    if spec in entries(text):
        return text
    if listed is None:
        return _put_first(text, root, _whole_setting(quoted))
    # The space tells a list that was already there, and is to stay, from one that is ours alone.
    return _put_first(text, listed, quoted if listed.parts else f" {quoted}")


def without(text: str, spec: str) -> str:
    while spec in entries(text):
        root, listed = _parse(text), _plugin_list(text)
        assert root is not None
        assert listed is not None
        key = root.parts[root.parts.index(listed) - 1]
        if text[key.start : listed.end] == _whole_setting(json.dumps(spec, ensure_ascii=False)):
            text = _cut(text, root, key, listed)
        else:
            item = next(item for item in listed.parts if _spec(text, item) == spec)
            text = _cut(text, listed, item, item)
    return text


def _whole_setting(quoted: str) -> str:
    return f'"plugin": [{quoted}]'


def _put_first(text: str, holder: _Value, new: str) -> str:
    inside = holder.start + 1
    if holder.parts:
        space = _SPACE.match(text, inside)
        new = f"{space[0] if space else ''}{new},"
    return text[:inside] + new + text[inside:]


def _cut(text: str, holder: _Value, first: _Value, last: _Value) -> str:
    """Takes out `first` to `last`, the space before them, and one comma."""
    before = text[: first.start]
    # The line end after a comment has to stay.
    if "//" not in _TOKEN.sub(lambda token: token[0][:2], before.rstrip().rpartition("\n")[2]):
        before = before.rstrip()
    if last.comma is not None:
        return before + text[last.end : last.comma] + text[last.comma + 1 :]
    if (position := holder.parts.index(first)) and (comma := holder.parts[position - 1].comma) is not None:
        before = before[:comma] + before[comma + 1 :]
    return before + text[last.end :]


def _spec(text: str, item: _Value) -> str | None:
    """An entry is a string, or a list of a string and its options."""
    named = item.parts[0] if item.parts else item
    try:
        spec = json.loads(text[named.start : named.end])
    except ValueError:
        return None
    return spec if isinstance(spec, str) else None


def _plugin_list(text: str) -> _Value | None:
    root = _parse(text)
    pairs = zip(root.parts[::2], root.parts[1::2], strict=False) if root else ()
    found = [value for key, value in pairs if text[key.start : key.end] == '"plugin"' and text[value.start] == "["]
    return found[-1] if found else None


def _parse(text: str) -> _Value | None:
    tokens = (token for token in _TOKEN.finditer(text) if not token[0].startswith("/"))
    try:
        first = next(tokens)
        return _value(first, tokens) if first[0] == "{" else None
    except (StopIteration, RecursionError):
        return None


def _value(first: re.Match[str], tokens: Iterator[re.Match[str]]) -> _Value:
    if first[0] not in ("[", "{"):
        return _Value(first.start(), first.end(), [])
    parts: list[_Value] = []
    while (token := next(tokens))[0] not in ("]", "}"):
        if token[0] == "," and parts:
            parts[-1] = _Value(parts[-1].start, parts[-1].end, parts[-1].parts, token.start())
        elif token[0] != ":":
            parts.append(_value(token, tokens))
    return _Value(first.start(), token.end(), parts)
