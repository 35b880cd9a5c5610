"""Decides which lines of the ledgers count.

A line has a date and no time. So every known ledger is read as an Off period begins and as it ends, and a line that
appeared in between is marked as never counting. Only a hash of it is kept.
"""

import hashlib
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime
from functools import cache, lru_cache
from pathlib import Path

from msgspec import Struct

from self_evolve.control import off_periods, projects
from self_evolve.control.limits import DAY
from self_evolve.control.off_periods import OffPeriods
from self_evolve.control.project_identity import register
from self_evolve.errors import Problem
from self_evolve.ledger import folder
from self_evolve.ledger import store as ledgers
from self_evolve.ledger.git import CommittedFiles
from self_evolve.ledger.lines import Entry, entries_in
from self_evolve.ledger.places import LEGACY_LOG, LOG, ledger_folders
from self_evolve.ledger.roots import ledger_roots
from self_evolve.ledger.store import LineMark
from self_evolve.skills.reading import why_unreadable
from self_evolve.store.database import Database
from self_evolve.text.excerpts import cleaned


class Line(Struct, frozen=True):
    """A ledger's entry, with its mark and the file that it is in."""

    entry: Entry
    mark: LineMark
    root: Path
    path: Path


def mark_lines_everywhere(db: Database) -> None:
    """Marks the new lines of every ledger.

    Call it just before an Off period begins and just after one ends, in the same transaction.
    """
    known = (Path(project.root) for project in projects.every(db).values())
    for root in dict.fromkeys([*ledger_roots(db), *filter(Path.is_absolute, known)]):
        with suppress(Problem):  # Its lines are judged by the longer gap when it can next be read.
            if not why_unreadable(*ledger_folders(root)):
                mark_lines(db, register(db, str(root)).id, root)


def mark_lines(db: Database, project: str, root: Path) -> None:
    """Stores whether each new line of one ledger counts. Does nothing during an Off period."""
    if not is_off_now(db, project):
        ledgers.record_read(db, str(root), project, [line.mark for line in _lines(db, project, root)])


def is_off_now(db: Database, project: str) -> bool:
    return off_periods.of_project(db, project).hides(time.time(), time.time())


def prepare_for_line(db: Database, project: str, root: Path, entry: Entry) -> None:
    """Forgets any mark of the line that `log` is about to add, so it is new even if a deleted line said the same."""
    *_, (line_id, _) = _with_ids(project, (*entries_in(folder.read(root / LOG) or b""), entry))
    ledgers.forget_line(db, line_id)


def counted_lines(db: Database, project: str, root: Path) -> list[Line]:
    """Returns the lines that count: those from outside Off periods, in a file that git does not track."""
    lines = [line for line in _lines(db, project, root) if line.mark.counts]
    committed = CommittedFiles(root) if lines else ()
    tracked = {path for path in (root / LEGACY_LOG, root / LOG) if path in committed}
    return [line for line in lines if line.path not in tracked]


def span_of(day: date) -> tuple[float, float]:
    """Returns the start and end of a day, wide enough for both the local day and the UTC one."""
    start = datetime(day.year, day.month, day.day, tzinfo=UTC).timestamp()
    return min(start, _midnight(day)), max(start, _midnight(day)) + DAY


def _lines(db: Database, project: str, root: Path) -> Iterator[Line]:
    marks, periods = ledgers.line_marks(db, project), off_periods.of_project(db, project)
    looked, now = ledgers.last_read_at(db, str(root)), time.time()
    for path in (root / LEGACY_LOG, root / LOG):
        if not os.path.lexists(path):
            continue
        entries = entries_in(folder.read(path) or b"", cleaned_topic)
        written = min(now, path.stat().st_mtime) if entries else now
        days = {entry.day for entry in entries}
        if looked is None:
            hidden = _hidden_by_date(periods, days, written)
        else:
            hidden = days if periods.hides(looked, now) else {day for day in days if _wholly_hidden(periods, day)}
        midnights = {day: _midnight(day) for day in days}
        for line_id, entry in _with_ids(project, tuple(entries)):
            start = midnights[entry.day]
            at = start + DAY / 2 if start + DAY <= written else written
            yield Line(entry, marks.get(line_id) or LineMark(line_id, project, at, entry.day not in hidden), root, path)


cleaned_topic = cache(cleaned)


def _hidden_by_date(periods: OffPeriods, days: set[date], written: float) -> set[date]:
    """Returns the days to leave out of a ledger that is seen for the first time: all that touch an Off period."""
    hidden = {day for day in days if periods.hides(*(min(moment, written) for moment in span_of(day)))}
    # It was written in an Off period and no line admits it, so the dates cannot tell which are from then.
    return days if periods.hides(written, written) and not hidden else hidden


def _wholly_hidden(periods: OffPeriods, day: date) -> bool:
    return any(began <= _midnight(day) and _midnight(day) + DAY <= ended for began, ended in periods.periods)


def _midnight(day: date) -> float:
    return time.mktime(day.timetuple())


@lru_cache(maxsize=2)
def _with_ids(project: str, entries: tuple[Entry, ...]) -> list[tuple[int, Entry]]:
    """Returns each entry with its id, which stays when the line is moved, copied to a worktree or given another topic.

    They are cached, since one count first marks the lines and then reads them.
    """
    seen: dict[tuple[date, str], int] = {}
    found = []
    for entry in entries:
        said = (entry.day, entry.summary)
        seen[said] = seen.get(said, 0) + 1
        digest = hashlib.sha256(f"{project} {entry.day} {seen[said]} {entry.summary}".encode(errors="replace"))
        found.append((int.from_bytes(digest.digest()[:8], signed=True), entry))
    return found
