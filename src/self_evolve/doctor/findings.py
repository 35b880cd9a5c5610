"""What the doctor can find, and the order in which it matters."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

Severity = Literal["error", "warning", "note"]
"""An error keeps a file or its meaning from a model. A warning weakens it. A note may well be what was intended."""

SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")
TITLES = {
    "GUARD_FILE_BROKEN": "Guard that stops nothing",
    "REJECTED": "Skipped by a host",
    "DESCRIPTION_OVERWRITTEN": "Description overwritten",
    "FRONTMATTER_IGNORED": "Frontmatter ignored",
    "DANGLING_LINK": "Link to nothing",
    "NOT_TEXT": "Not UTF-8",
    "DEAD_IMPORT": "Import of nothing",
    "OVER_TOKEN_BUDGET": "Over your budget",
    "FAILING_LINE": "Leads to a failure",
    "DEAD_PATH": "Path that is not there",
    "DEAD_COMMAND": "Command that is not there",
    "DEAD_SKILL": "Skill that is not there",
    "CONTRADICTION": "Contradiction",
    "STALE_STATEMENT": "No longer true",
    "SKIPPED_IMPORT": "Import that a host passes over",
    "HIDDEN_FILE": "Hidden by another file",
    "MEMORY_CUT": "Memory cut",
    "DRIFT": "Not every host gets it",
    "STILL_CORRECTED": "Written, and still said again",
    "UNREADABLE": "Folder that cannot be read",
    "SHADOWED": "Shadowed",
    "DUPLICATE_NAME": "One name for two skills",
    "DESCRIPTION_CUT": "Description silently cut",
    "OVER_BUDGET": "Too much for a host's list",
    "INSTRUCTIONS_CUT": "Instructions cut",
    "NO_DESCRIPTION": "No description",
    "DESCRIPTION_TOO_LONG": "Description too long",
    "DANGLING_REFERENCE": "Refers to missing files",
    "NEAR_DUPLICATE": "Nearly the same skill",
    "REPEATED_RULE": "Said twice",
    "LOADED_TWICE": "Loaded twice",
    "LONG_PROCEDURE": "Could be a skill",
    "EXCLUDED_FILE": "Excluded by a setting",
    "NOT_PORTABLE": "Works here, but not in every host",
    "RUNS_ON_LOAD": "Runs commands when it loads",
    "COMPETING": "May compete for the same requests",
    "NOT_READ": "Where a host does not look",
    "NEVER_USED": "Not used in your history",
}
"""The title of each code, the most harmful first."""
_HARM = {code: rank for rank, code in enumerate(TITLES)}


class Finding(Struct, frozen=True):
    code: str
    severity: Severity
    path: str
    message: str
    next_step: str
    hosts: tuple[str, ...] = ()
    related: tuple[str, ...] = ()
    """The other file of a pair, or the skills that a finding about a folder is about."""
    fixable: bool = False
    line: int | None = None
    """From 1. None for a finding about a folder or a whole skill."""


def by_harm(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda one: (SEVERITIES.index(one.severity), _HARM[one.code], one.path, one.line or 0))


def some_of(names: list[str], most: int = 3) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
