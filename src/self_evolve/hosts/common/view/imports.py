"""Follows the `@path` imports of instruction files."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from self_evolve.skills.reading import existing, is_prose, text_or_nothing

_CODE_OR_COMMENT = re.compile(r"```.*?```|~~~.*?~~~|`[^`\n]*`|<!--.*?-->", re.DOTALL)
_IMPORT = re.compile(r"(?<!\S)@([^\s\0#]*\w)")
_MAX_FILES = 50


def imported(files: list[Path], may_load: Callable[[Path], bool], most_hops: int = _MAX_FILES) -> list[Path]:
    """Returns the documents that `files` import, directly or through each other, the nearest first."""
    found, importing = list(files), files
    for _ in range(most_hops):
        named = dict.fromkeys(path for file in importing for path in _named_in(file))
        importing = [path for path in named if path not in found and may_load(path)][:_MAX_FILES]
        found += importing
    return found[len(files) :][:_MAX_FILES]


def lies_in(path: Path, folder: Path) -> bool:
    """Returns whether it is inside the folder once links are followed."""
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def _named_in(file: Path) -> list[Path]:
    names = _IMPORT.findall(_CODE_OR_COMMENT.sub("", text_or_nothing(file)))
    written = (Path.home() / name[2:] if name.startswith("~/") else file.parent / name for name in names)
    return existing(*(Path(os.path.normpath(path)) for path in written if is_prose(path)))
