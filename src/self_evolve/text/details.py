"""Finds what ties a text to one project, and so must stay out of anything global."""

import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import PurePath

from self_evolve.text.terms import is_specific, terms

_DETAIL = re.compile(
    r"""https?://\S+ | \bgit@\S+
      | (?<![\w@/])(?:~|\.{1,2})?/[\w.-]+/[\w./-]*        # /an/absolute/path
      | (?<![\w@/])\./[\w./-]+                            # ./a-script
      | (?<![\w@/.])[\w-]+/[\w./-]*\w\.\w{1,5}\b          # folder/file.ext
      | (?<![\w@/.])[\w-]+/[\w-]+/[\w./-]+                # three/or/more
      | (?<![\w@/.])(?:src|apps?|services?|packages|libs?|internal|cmd|pkg|scripts|modules|infra|\w+[_-]\w+)/[\w-]+
      | \b(?:[\w-]+\.){2,}(?:com|net|org|io|dev|app|cloud)\b | \b\w+-[\w-]+\.(?:com|net|org|io|dev)\b   # a host
      | \b[A-Za-z]:\\\S+
      | \b(?!UTF|ISO|SHA|RFC|PEP|AES)[A-Z]{2,}-\d+\b      # a ticket
      | \b[\w-]+\.(?:internal|corp|local)\b(?![.\w])""",
    re.VERBOSE,
)


def project_detail(text: str, project_roots: Iterable[str]) -> str:
    """Returns the first path, address, ticket or project name in the text, or ""."""
    found = _DETAIL.search(text)
    return found.group() if found else project_name(text, project_roots)


def project_name(text: str, project_roots: Iterable[str]) -> str:
    return next((name for name, pattern in _names(tuple(project_roots)) if pattern.search(text)), "")


@lru_cache(maxsize=4)
def _names(project_roots: tuple[str, ...]) -> list[tuple[str, re.Pattern[str]]]:
    names = sorted({PurePath(root).name for root in project_roots})
    # A project that is called "api" does not make every rule about APIs its own.
    telling = (name for name in names if len(name) > 2 and any(map(is_specific, terms(name))))
    return [(name, re.compile(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", re.IGNORECASE)) for name in telling]
