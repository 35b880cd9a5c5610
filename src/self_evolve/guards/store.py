"""SQL for backtests, and the files in which the hook counts and takes notes."""

import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from self_evolve.guards import places
from self_evolve.guards.backtest import Backtest
from self_evolve.guards.rules import Guard
from self_evolve.store.database import Database
from self_evolve.store.folder import state_folder
from self_evolve.store.rows import as_json, select

_NOTES_SECONDS = 7 * 24 * 3600


class Counts(Struct, frozen=True):
    fired: int
    complied: int
    insisted: int
    """The stops after which the agent made the same call again."""


def put_backtest(db: Database, recommendation: str, project: str, backtest: Backtest) -> None:
    numbers = (backtest.calls, backtest.sessions, backtest.objected, backtest.asked, backtest.failed)
    db.execute(
        "INSERT OR REPLACE INTO backtests VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (recommendation, project, *numbers, backtest.sessions_read, as_json(backtest.examples), time.time()),
    )


def backtest_of(db: Database, recommendation: str) -> Backtest | None:
    return next(iter(select(db, Backtest, "SELECT * FROM backtests WHERE recommendation = ?", (recommendation,))), None)


def sessions_since(db: Database, project: str, moment: float) -> int:
    query = "SELECT count(DISTINCT session) FROM receipts JOIN cursors USING (turn) WHERE project = ? AND at > ?"
    return int(db.execute(query, (project, moment)).fetchone()[0])


def counts_of(project: str, guard: Guard) -> Counts:
    events = b""
    with suppress(OSError):
        events = Path(places.counts_path(str(state_folder()), project, guard.key)).read_bytes()
    fired = events.count(places.STOPPED)
    insisted = min(fired, events.count(places.INSISTED))
    return Counts(fired, fired - insisted, insisted)


def delete_counts(project: str) -> None:
    for path in Path(places.counts_folder(str(state_folder()))).glob(f"{project}-*"):
        path.unlink(missing_ok=True)


def expire_hook_files(known: Iterable[tuple[str, Guard]]) -> None:
    """Deletes old notes, and the counts of each guard that is not among these pairs of a project and a guard."""
    state = str(state_folder())
    kept = {Path(places.counts_path(state, project, guard.key)) for project, guard in known}
    for path in set(Path(places.counts_folder(state)).glob("*")) - kept:
        path.unlink(missing_ok=True)
    for path in Path(places.notes_folder(state)).glob("*"):
        with suppress(OSError):  # A hook may have removed it meanwhile.
            if path.stat().st_mtime < time.time() - _NOTES_SECONDS:
                path.unlink()
