"""Reading files that other people and programs own, where any name may be a pipe, a device or gigabytes long."""

import errno
import json
import os
import re
import stat
from pathlib import Path

MAX_BYTES = 4 * 1024 * 1024

_JSON_STRING = r'("(?:[^"\\]|\\.)*+"?)'
_JSON_COMMENT = re.compile(rf"{_JSON_STRING}|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_JSON_TRAILING_COMMA = re.compile(rf"{_JSON_STRING}|,(?=\s*[\]}}])")


def read_regular(path: Path) -> bytes:
    """Raises OSError, and never blocks, unless `path` is a regular file of a sane size."""
    if not stat.S_ISREG(path.stat().st_mode):
        raise OSError(errno.EINVAL, "it is not a regular file")
    with os.fdopen(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
        if os.fstat(file.fileno()).st_size > MAX_BYTES:
            raise OSError(errno.EFBIG, "it is larger than 4 MiB")
        return file.read()


def text_or_nothing(path: Path) -> str:
    """For a host's settings, where a file that cannot be read means the defaults."""
    try:
        return read_regular(path).decode("utf-8-sig")
    except (OSError, ValueError):
        return ""


def existing(*paths: Path) -> list[Path]:
    # Unlike Path.is_file, this does not raise inside a folder that we may not enter.
    return [path for path in paths if os.path.isfile(path)]  # noqa: PTH113


def unconditional_rules(folder: Path, pattern: str, condition: str) -> list[Path]:
    """The rule files under `folder` whose frontmatter key `condition` does not tie them to some paths."""
    from self_evolve.skills.document import parse

    return [
        path
        for path in existing(*sorted(folder.rglob(pattern)))
        if parse(text_or_nothing(path).encode()).fields.get(condition) in (None, "**", "**/*", ["**"], ["**/*"])
    ]


def lenient_json(text: str) -> object:
    """The value of JSON that may hold comments and trailing commas; None where it is not that."""
    for noise in (_JSON_COMMENT, _JSON_TRAILING_COMMA):
        text = noise.sub(r"\1", text)
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def json_setting(text: str, *keys: str) -> list[str] | None:
    """The list of strings under `keys`; None where it is not set."""
    value = lenient_json(text)
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return [item for item in value if isinstance(item, str) and "\0" not in item] if isinstance(value, list) else None
