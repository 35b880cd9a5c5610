"""Reads new activity and stores a receipt for each typed turn. No text is kept and no model is called."""

import time
from collections.abc import Iterator
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from self_evolve.control.run import Run
from self_evolve.errors import Problem
from self_evolve.history.cache import ExchangeCache
from self_evolve.history.exchanges import Exchange, Locate, exchanges
from self_evolve.history.locator import Locator
from self_evolve.history.store import sources, turns
from self_evolve.history.store.sources import SeenSource
from self_evolve.history.store.turns import Receipt
from self_evolve.hosts.common.history.protocol import Skipped, Source, Unreadable
from self_evolve.hosts.names import HOSTS
from self_evolve.hosts.registry import history
from self_evolve.store import activity
from self_evolve.text.sentences import counted

# A file's time can be a little earlier than the last record in it.
_CLOCK_SLACK = 60
# Turns are keyed by a hash, so each commit rewrites most of their tables. A run that is killed reads this much again.
_TURNS_PER_COMMIT, _SECONDS_PER_COMMIT = 15_000, 10

_Read = tuple[SeenSource, list[Receipt]]


class Synced(Struct):
    sessions: int = 0
    turns: int = 0
    unreadable: int = 0


def sync(run: Run, keep: ExchangeCache | None = None, *, force: bool = False) -> Synced:
    """Reads the transcripts that have changed. With `keep`, their exchanges stay in memory for the readers."""
    seen = {(source.host, source.path, source.part): source for source in sources.every(run.db)}
    listed = [found for host in HOSTS for found in history(host).sources()]
    unlisted = [found for found in listed if isinstance(found, Unreadable)]
    changed = []
    for source in (found for found in listed if isinstance(found, Source)):
        before = seen.pop((source.host, source.path, source.part), None)
        if source.modified + _CLOCK_SLACK >= run.window.since and (force or not _is_read(run, source, before)):
            changed.append(source)
    with run.storing():
        # A locked database has not lost its sessions.
        hidden = {found.host for found in unlisted}
        sources.forget(run.db, [gone for gone in seen.values() if gone.host not in hidden or gone.error_code])
        for found in unlisted:
            sources.put(run.db, _failed(SeenSource(found.host, found.path, "", "", 0, None), found.problem), {})

    result, sessions = Synced(unreadable=len(unlisted)), set()
    for batch in _read_in_batches(run, changed, keep):
        with turns.small_page_cache(run.db), run.storing():
            new = turns.add(run.db, [receipt for _, receipts in batch for receipt in receipts])
            for record, receipts in batch:
                latest = {receipt.project: receipt.at for receipt in sorted(receipts, key=attrgetter("at"))}
                sources.put(run.db, record, latest)
        sessions |= {(receipt.host, receipt.session) for receipt in new}
        result.turns += len(new)
        result.unreadable += sum(bool(record.error_code) for record, _ in batch)
    result.sessions = len(sessions)
    if result.turns and not run.automatic:
        with run.storing():
            read = f"Read {counted(result.turns, 'typed turn')} in {counted(result.sessions, 'session')}."
            activity.record(run.db, "synced", read)
    return result


def _is_read(run: Run, source: Source, before: SeenSource | None) -> bool:
    if before is None or before.stamp != source.stamp or before.error_code:
        return False
    return run.automatic if before.read_from is None else before.read_from <= run.window.since


def _read_in_batches(run: Run, changed: list[Source], keep: ExchangeCache | None) -> Iterator[list[_Read]]:
    locator, began, waiting = Locator(run), time.monotonic(), 0
    batch: list[_Read] = []
    # The oldest first, so that a fork's copied turns are credited to the session that they came from.
    for done, source in enumerate(sorted(changed, key=attrgetter("modified"))):
        if run.is_overdue:
            break
        run.progress("Reading history", done, len(changed))
        record, receipts = _read(run, source, locator.for_source(source), keep)
        batch.append((record, receipts))
        waiting += len(receipts)
        if waiting >= _TURNS_PER_COMMIT or time.monotonic() - began >= _SECONDS_PER_COMMIT:
            yield batch
            batch, began, waiting = [], time.monotonic(), 0
    if batch:
        yield batch


def _read(run: Run, source: Source, locate: Locate, keep: ExchangeCache | None) -> _Read:
    """Returns the source's record and its receipts. An error goes in the record, and what came before it is kept."""
    skipped, receipts = Skipped(), []
    read_from = None if run.automatic else run.window.since
    record = SeenSource(source.host, source.path, source.part, source.stamp, source.modified, read_from)
    try:
        read = exchanges(source.host, history(source.host).read(source, skipped), locate)
        for exchange in keep.fill(source, read) if keep else read:
            receipts.append(_receipt(exchange))
    except OSError as error:
        record = _failed(record, Problem("UNREADABLE", f"{error.strerror or error}.", "Check its permissions."))
    except Problem as problem:
        if problem.code in ("SUPERSEDED", "PURGED"):
            raise
        record = _failed(record, problem)
    return replace(record, bad_lines=skipped.bad_lines, unknown_records=dict(skipped.unknown_records)), receipts


def _failed(record: SeenSource, problem: Problem) -> SeenSource:
    return replace(record, error_code=problem.code, error=f"{problem.message} {problem.suggestion}")


def _receipt(exchange: Exchange) -> Receipt:
    return Receipt(
        turn=exchange.id,
        project=exchange.project,
        host=exchange.host,
        session=exchange.session,
        position=exchange.position,
        at=exchange.at,
        headless=exchange.headless,
        repeated=exchange.repeated,
        skills=tuple(exchange.skills),
        calls=len(exchange.steps),
        failures=[step.outcome for step in exchange.steps].count("failed"),
    )
