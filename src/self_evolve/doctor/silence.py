"""The comment that silences the findings on one line."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from self_evolve.doctor.findings import Finding
from self_evolve.library.loaded import LoadedFiles, as_text

_COMMENT = re.compile(r"(<!--|#|//)\s*self-evolve:?[ -]*(?:ignore|disable)\b((?-i:[ ,]+[A-Z_]{4,}\b)*)", re.IGNORECASE)


def silenced() -> Callable[[Finding], bool]:
    """Returns a test for findings. Each file is read once."""
    comments = cache(lambda path: dict(_silenced_lines(as_text(LoadedFiles.bytes_of(Path(path)) or b""))))

    def is_silenced(finding: Finding) -> bool:
        codes = comments(finding.path).get(finding.line) if finding.line else None
        return codes is not None and (not codes or finding.code in codes)

    return is_silenced


def _silenced_lines(text: str) -> Iterator[tuple[int, list[str]]]:
    """Yields each line with its silenced codes, or none for all. A comment alone is for the next line."""
    waiting = None
    for number, line in enumerate(text.split("\n"), 1):
        found = _COMMENT.search(line)
        codes = re.findall(r"\w+", found[2]) if found else None
        if found and not line[: found.start()].strip():
            waiting = codes
        elif line.strip() and not line.lstrip().startswith(("```", "~~~")):
            yield from ((number, one) for one in (waiting, codes) if one is not None)
            waiting = None
