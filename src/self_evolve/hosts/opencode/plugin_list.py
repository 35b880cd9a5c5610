"""Edits the `plugin` list of a config file. `without(with_entry(text, spec), spec)` is `text` again."""

from self_evolve.hosts.common.plugin import json_text

_KEYS = ["plugin"]


def entries(text: str) -> list[str]:
    """Returns each entry's spec, or "" for an entry that is neither a string nor a list of a string and options."""
    listed = (json_text.parsed(text) or {}).get("plugin")
    named = (
        (item[0] if item and isinstance(item, list) else item for item in listed) if isinstance(listed, list) else ()
    )
    return [spec if isinstance(spec, str) else "" for spec in named]


def with_entry(text: str, spec: str) -> str:
    """Returns the text with `spec` listed. `text` must hold an object."""
    if spec in entries(text):
        return text
    if not (json_text.written(text, _KEYS) or "").startswith("["):
        return json_text.with_member(text, _KEYS, _ours_alone(spec))
    # The space tells a list that was already there, and is to stay, from one that is ours alone.
    return json_text.with_item(text, _KEYS, ("" if entries(text) else " ") + json_text.dumped(spec))


def without(text: str, spec: str) -> str:
    while spec in entries(text):
        if json_text.written(text, _KEYS) == _ours_alone(spec):
            text = json_text.without_member(text, _KEYS)
        else:
            text = json_text.without_item(text, _KEYS, entries(text).index(spec))
    return text


def _ours_alone(spec: str) -> str:
    return json_text.dumped([spec])
