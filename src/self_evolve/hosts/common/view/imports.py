"""Follows the `@path` imports of instruction files."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from self_evolve.skills.reading import existing, is_prose, text_or_nothing
from self_evolve.skills.roots import ImportsIn
from self_evolve.skills.statements import lines_of

_CODE_SPAN = re.compile(r"(`++).*?\1")
_MAX_FILES = 50


def imported(
    files: list[Path], imports_in: ImportsIn, may_load: Callable[[Path], bool], most_hops: int = _MAX_FILES
) -> list[Path]:
    """Returns the documents that `files` import, directly or through each other, the nearest first."""
    found, importing = list(files), files
    for _ in range(most_hops):
        named = dict.fromkeys(path for file in importing for path in imported_by(file, imports_in))
        importing = [path for path in named if path not in found and is_prose(path) and may_load(path)][:_MAX_FILES]
        found += importing
    return found[len(files) :][:_MAX_FILES]


def imported_by(file: Path, imports_in: ImportsIn) -> list[Path]:
    """Returns the existing files that this one imports itself."""
    return existing(*(import_path(file, name) for _, name in imports_in(text_or_nothing(file))))


def import_path(file: Path, name: str) -> Path:
    return Path(os.path.normpath(Path.home() / name[2:] if name.startswith("~/") else file.parent / name))


def lines_that_may_import(text: str) -> Iterator[tuple[int, str]]:
    """Yields each line outside code and comments that has an `@`, with its number. A code span becomes a space."""
    for line in lines_of(re.sub(r"\r\n?", "\n", text)) if "@" in text else ():
        if line.language is None and "@" in line.text:
            yield line.number, _CODE_SPAN.sub(" ", line.text.replace("\0", " "))


def lies_in(path: Path, folder: Path) -> bool:
    """Returns whether it is inside the folder once links are followed."""
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))
