"""A finding on an instruction file, with the repair that `--fix` would queue for it."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from self_evolve.doctor.audit.audit import Document
from self_evolve.doctor.findings import Finding, Severity
from self_evolve.library.library import Library
from self_evolve.recommend.change import Change
from self_evolve.skills import edit
from self_evolve.text.excerpts import cleaned
from self_evolve.text.sentences import one_line


class Repair(Struct, frozen=True):
    title: str
    change: Callable[[Library], Change]
    folder: Path | None
    """A folder of the project that it changes, or None for a change to a user-level file."""
    replaced: str = ""
    lines: tuple[str, ...] = ()
    """The lines that it writes."""


class Result(Struct, frozen=True):
    finding: Finding
    repair: Repair | None = None

    def with_repair(self, repair: Repair | None) -> "Result":
        return Result(replace(self.finding, fixable=repair is not None), repair)

    def with_history(self, failing: "Result") -> "Result":
        """Returns it with the counts of the failure that it causes. What then worked is the better repair."""
        best = failing if failing.repair else self
        message = f"{self.finding.message} {failing.finding.message}"
        return Result(replace(self.finding, message=message, next_step=best.finding.next_step)).with_repair(best.repair)


def result(
    code: str,
    severity: Severity,
    document: Document,
    line: int | None,
    message: str,
    fix: str,
    *,
    repair: Repair | None = None,
    hosts: tuple[str, ...] = (),
    related: tuple[str, ...] = (),
) -> Result:
    return Result(Finding(code, severity, str(document.path), message, fix, hosts, related, bool(repair), line), repair)


def line_repair(title: str, document: Document, new_lines: Mapping[int, str | None]) -> Repair | None:
    """Returns the repair that replaces these lines, by number. None removes one.

    A host's own notes, and files above the project, are never repaired.
    """
    if document.kind in ("memory", "above"):
        return None

    def change(_: Library) -> Change:
        return Change(str(document.path), document.data, edit.splice_lines(document.data, new_lines))

    written = tuple(filter(None, new_lines.values()))
    return Repair(title, change, document.folder, document.line(min(new_lines)), written)


def renaming(document: Document, numbers: list[int], old: str, new: str, *, after: str = "") -> Repair | None:
    """Returns the repair that puts `new` for `old` on these lines. `after` is the word that must come before it."""
    before = rf"(\b{re.escape(after)}\b[^`;&|]*?\s)" if after else r"((?<![\w./-]))"
    pattern = re.compile(rf"{before}{re.escape(old)}(?![\w-]|[.:]\w)")
    lines = {number: pattern.sub(lambda found: found[1] + new, document.line(number)) for number in numbers}
    return line_repair(f"In {document.path.name}, change `{old}` to `{new}`.", document, lines)


def quoted(text: str, most: int = 80) -> str:
    return f"“{one_line(cleaned(text[:2000]), most)}”"
