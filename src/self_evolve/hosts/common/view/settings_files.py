"""Reads values from a host's settings and plugin manifests, which may be missing or hold anything."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from self_evolve.skills.reading import text_or_nothing
from self_evolve.text.formats import lenient_json

_MANIFESTS = (".claude-plugin", ".codex-plugin", ".github/plugin", ".plugin", ".")


def table(value: object, *keys: str) -> dict[str, Any]:
    """Returns the mapping under `keys`, or an empty one."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def tables(value: object) -> list[dict[str, Any]]:
    return [table(item) for item in value] if isinstance(value, list) else []


def texts(value: object) -> list[str]:
    """Returns the strings of a setting that takes one string or a list of them."""
    return [
        item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str) and "\0" not in item
    ]


def positive(value: object) -> float | None:
    return value if isinstance(value, int | float) and 0 < value < 1e15 else None


def json_file(path: Path) -> dict[str, Any]:
    return table(lenient_json(text_or_nothing(path)))


def merged(layers: Iterable[dict[str, Any]]) -> dict[str, Any]:
    """Merges layers of settings, given the weakest first. Mappings are merged one level down."""
    settings: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            settings[key] = table(settings, key) | value if isinstance(value, dict) else value
    return settings


def plugin_skill_folders(plugin: Path) -> list[Path]:
    manifest = next(filter(None, (json_file(plugin / folder / "plugin.json") for folder in _MANIFESTS)), {})
    return [Path(os.path.normpath(plugin / name)) for name in ("skills", *texts(manifest.get("skills")))]
