"""JSON and TOML that people edit by hand."""

import json
import re
from collections.abc import Callable, Iterable
from typing import Any

MAX_DEPTH = 100

_JSON_STRING = r"""("(?:[^"\\]|\\.)*+"?)"""
_JSON_COMMENT = re.compile(rf"{_JSON_STRING}|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_JSON_TRAILING_COMMA = re.compile(rf"{_JSON_STRING}|,(?=\s*[\]}}])")
# tomllib takes memory in the square of a dotted key's length.
_DEEP_TOML_KEY = re.compile(rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{MAX_DEPTH}}}""")
_TOO_DEEP = f"it is nested more than {MAX_DEPTH} levels deep"


def json_value(text: str) -> Any:
    """Parses JSON that may hold comments and trailing commas. A ValueError says what is wrong, and on which line."""
    text = _JSON_COMMENT.sub(lambda found: found[1] or " " + "\n" * found[0].count("\n"), text.removeprefix("\ufeff"))
    return _within_depth(json.loads, _JSON_TRAILING_COMMA.sub(r"\1", text))


def toml_table(text: str) -> dict[str, Any]:
    """Parses TOML. A ValueError says what is wrong, and on which line."""
    import tomllib

    if _DEEP_TOML_KEY.search(text):
        raise ValueError(_TOO_DEEP)
    return dict(_within_depth(tomllib.loads, text.removeprefix("\ufeff")))


def lenient_json(text: str) -> Any:
    """Parses JSON, or returns None where it is malformed."""
    try:
        return json_value(text)
    except ValueError:
        return None


def lenient_toml(text: str) -> dict[str, Any] | None:
    """Parses TOML, or returns None where it is malformed."""
    try:
        return toml_table(text)
    except ValueError:
        return None


def json_setting(text: str, *keys: str) -> list[str] | None:
    """Returns the list of strings under `keys`, or None where it is not set."""
    value = lenient_json(text)
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return [item for item in value if isinstance(item, str) and "\0" not in item] if isinstance(value, list) else None


def _within_depth(parse: Callable[[str], Any], text: str) -> Any:
    """Parses the text and refuses deep nesting, since a value near Python's own limit would break later code."""
    try:
        value = parse(text)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    level = [value]
    for _ in range(MAX_DEPTH):
        members = (member for one in level if isinstance(one, dict | list) for member in _members(one))
        level = [member for member in members if isinstance(member, dict | list)]
    if level:
        raise ValueError(_TOO_DEEP)
    return value


def _members(container: dict[str, Any] | list[Any]) -> Iterable[Any]:
    return container.values() if isinstance(container, dict) else container
