"""Reading files that other people and programs own, where any name may be a pipe, a device or gigabytes long."""

import errno
import json
import os
import re
import stat
import sys
from pathlib import Path
from typing import Any

MAX_BYTES = 4 * 1024 * 1024

_NEVER_BLOCK = getattr(os, "O_NONBLOCK", 0)
_JSON_STRING = r'("(?:[^"\\]|\\.)*+"?)'
_JSON_COMMENT = re.compile(rf"{_JSON_STRING}|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_JSON_TRAILING_COMMA = re.compile(rf"{_JSON_STRING}|,(?=\s*[\]}}])")


def read_regular(path: Path) -> bytes:
    """Raises OSError, and never blocks, unless `path` is a regular file of a sane size."""
    if not stat.S_ISREG(path.stat().st_mode):
        raise OSError(errno.EINVAL, "it is not a regular file", str(path))
    with open(path, "rb", opener=lambda name, flags: os.open(name, flags | _NEVER_BLOCK)) as file:
        if os.fstat(file.fileno()).st_size > MAX_BYTES:
            raise OSError(errno.EFBIG, "it is larger than 4 MiB", str(path))
        return file.read()


def belongs_to_another(status: os.stat_result) -> bool:
    """Never for the superuser, nor on Windows, whose owners Python does not see."""
    return sys.platform != "win32" and os.geteuid() not in {0, status.st_uid}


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


def lenient_json(text: str) -> Any:
    """JSON that may hold comments and trailing commas, as hosts' settings do. None where it is malformed."""
    text = _JSON_COMMENT.sub(lambda found: found[1] or " ", text.removeprefix("\ufeff"))
    try:
        return json.loads(_JSON_TRAILING_COMMA.sub(r"\1", text))
    except (ValueError, RecursionError):
        return None


def json_setting(text: str, *keys: str) -> list[str] | None:
    """The list of strings under `keys`; None where it is not set."""
    value = lenient_json(text)
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return [item for item in value if isinstance(item, str) and "\0" not in item] if isinstance(value, list) else None
