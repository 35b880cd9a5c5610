"""Reads synced transcripts again, since their words are not stored."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache

from self_evolve.control.projects import Project
from self_evolve.control.run import Run
from self_evolve.errors import Problem
from self_evolve.history.cache import ExchangeCache
from self_evolve.history.exchanges import Exchange, exchanges
from self_evolve.history.locator import Locator
from self_evolve.history.store import sources, turns
from self_evolve.history.store.sources import SeenSource
from self_evolve.history.store.turns import Cursor, Reader
from self_evolve.hosts.common.history.protocol import Skipped, Source
from self_evolve.hosts.registry import history

# Repetition shows only against earlier turns, and no text of those is stored. A background pass re-reads this many.
_SESSIONS_LOOKED_BACK = 20


def sessions_again(run: Run, wanted: Iterable[tuple[str, str]]) -> Iterator[list[Exchange]]:
    """Yields the exchanges of each wanted pair of project and session, if its transcript is still there."""
    locator, listed = Locator(run), cache(lambda project: sources.of_project(run.db, project, 0))
    for project, session in sorted(set(wanted)):
        found: dict[int, Exchange] = {}
        # Every host puts a session's id in the name of its record.
        for seen in (seen for seen, _ in listed(project) if session in seen.path or session in seen.part):
            with suppress(OSError, Problem):
                read = _read(_source(seen), locator)
                found |= {one.id: one for one in read if (one.project, one.session) == (project, session)}
        if found:
            yield list(found.values())


def project_again(
    run: Run, held: ExchangeCache, project: Project, reader: Reader
) -> tuple[list[Exchange], dict[int, Cursor]]:
    """Returns the project's synced exchanges, each once, and their cursors. Gives up on turns that are gone."""
    cursors = turns.cursors(run.db, project.id, run.window)
    found: dict[int, Exchange] = {}
    strings: dict[str, str] = {}
    locator, complete = Locator(run), True
    for source in _sources_to_read(run, project, reader):
        kept = held.of(source)
        try:
            for exchange in kept or _read(source, locator):
                if exchange.project == project.id and (cursor := cursors.get(exchange.id)):
                    exchange.repeated |= cursor.reader == Reader.NEVER
                    found.setdefault(exchange.id, exchange)
                    if reader == Reader.OFFLINE and not kept:
                        _compact(exchange, strings)
        except (OSError, Problem):
            complete = False  # `sync` has recorded why, and its turns wait.
    if complete:
        with run.storing():
            start = max(run.window.since, project.purged_at) if run.automatic else run.window.since
            unread = (turn for turn, cursor in cursors.items() if cursor.reader < reader and cursor.at >= start)
            turns.mark_missing(run.db, [turn for turn in unread if turn not in found])
    return list(found.values()), cursors


def _compact(exchange: Exchange, strings: dict[str, str]) -> None:
    """Drops the text that only a model is shown and shares repeated strings, since a whole project is held at once."""
    exchange.previous_reply = exchange.pasted = ""
    for step in exchange.steps:
        step.key = step.id
        step.tool = strings.setdefault(step.tool, step.tool)
        step.subject = strings.setdefault(step.subject, step.subject)


def _sources_to_read(run: Run, project: Project, reader: Reader) -> list[Source]:
    listed = sources.of_project(run.db, project.id, run.window.since)
    oldest = turns.waiting(run.db, project.id, run.window, reader)[1] if run.automatic else run.window.since
    first_recent = len(listed) - _SESSIONS_LOOKED_BACK
    return [_source(seen) for n, (seen, latest) in enumerate(listed) if latest >= oldest or n >= first_recent]


def _source(seen: SeenSource) -> Source:
    return Source(seen.host, seen.path, seen.part, seen.stamp, seen.modified)


def _read(source: Source, locator: Locator) -> Iterator[Exchange]:
    return exchanges(source.host, history(source.host).read(source, Skipped()), locator.for_source(source))
