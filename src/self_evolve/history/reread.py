"""Reads synced transcripts again, since their words are not stored."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, partial

from self_evolve.control.projects import Project
from self_evolve.control.run import Run
from self_evolve.errors import Problem
from self_evolve.history.cache import ExchangeCache
from self_evolve.history.exchanges import Exchange, Locate, event_id, exchanges
from self_evolve.history.locator import Locator
from self_evolve.history.store import sources, turns
from self_evolve.history.store.sources import SeenSource
from self_evolve.history.store.turns import Cursor, Reader
from self_evolve.hosts.common.history.events import Context, ToolCall, Turn
from self_evolve.hosts.common.history.protocol import Skipped, Source
from self_evolve.hosts.common.replay.conversation import Fork, cut_before
from self_evolve.hosts.registry import forker, history, hosts_with

# Repetition shows only against earlier turns, and no text of those is stored. A background pass re-reads this many.
_SESSIONS_LOOKED_BACK = 20


def sessions_again(run: Run, wanted: Iterable[tuple[str, str]]) -> Iterator[list[Exchange]]:
    """Yields the exchanges of each wanted pair of project and session, if its transcript is still there."""
    locator, listed = Locator(run), cache(lambda project: sources.of_project(run.db, project, 0))
    for project, session in sorted(set(wanted)):
        found: dict[int, Exchange] = {}
        for source in _records_of(session, listed(project)):
            with suppress(OSError, Problem):
                read = _read(source, locator)
                found |= {one.id: one for one in read if (one.project, one.session) == (project, session)}
        if found:
            yield list(found.values())


def conversation_before(run: Run, project: str, session: str, cut: int, skill: str) -> Fork | str:
    """Returns the session's whole conversation up to the turn or step with that id, or else why it cannot be had."""
    locator = Locator(run)
    for source in _records_of(session, sources.of_project(run.db, project, 0)):
        if source.host not in hosts_with("fork"):
            return "their host cannot fork"
        with suppress(OSError, Problem):
            folder = _folder_if_allowed(source, locator.for_source(source), project, cut)
            if folder is None:
                return "part of the conversation lies in an Off period or another project"
            is_cut = partial(lambda host, key: event_id(host, key) == cut, source.host)
            if folder and (fork := cut_before(forker(source.host), source, is_cut, folder, skill)):
                return fork
    return "the transcript could not be cut there"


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


def _records_of(session: str, listed: Iterable[tuple[SeenSource, float]]) -> list[Source]:
    """Every host puts a session's id in the name of its record."""
    return [_source(seen) for seen, _ in listed if session in seen.path or session in seen.part]


def _folder_if_allowed(source: Source, locate: Locate, project: str, cut: int) -> str | None:
    """Returns the folder in which the session began, or "" if it lacks that id.

    Returns None if anything before it may not be read. A summary or a later reply could repeat such a part, so it is
    not enough to leave it out.
    """
    contexts: list[Context] = []
    times: list[float] = []
    for event in history(source.host).read(source, Skipped()):
        if isinstance(event, Context):
            contexts.append(event)
        elif isinstance(event, Turn | ToolCall):
            times.append(event.at)
            if event_id(source.host, event.key) == cut:
                span, places = (min(times), max(times)), map(locate, set(contexts))
                is_allowed = all(owner == project and not periods.hides(*span) for owner, periods in places)
                return contexts[0].folder if is_allowed else None
    return ""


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
