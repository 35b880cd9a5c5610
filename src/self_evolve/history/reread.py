"""Reads chosen sessions again from their transcripts, for words that are not stored."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache

from self_evolve.control.run import Run
from self_evolve.errors import Problem
from self_evolve.history.exchanges import Exchange, exchanges
from self_evolve.history.store import sources
from self_evolve.history.sync import locator
from self_evolve.hosts.common.history.protocol import Skipped, Source
from self_evolve.hosts.registry import history


def sessions_again(run: Run, wanted: Iterable[tuple[str, str]]) -> Iterator[list[Exchange]]:
    """`wanted` holds projects and sessions. Every host puts a session's id in the name of its record."""
    locate, listed = locator(run), cache(lambda project: sources.of_project(run.db, project, 0))
    for project, session in sorted(set(wanted)):
        found: dict[int, Exchange] = {}
        for seen in (seen for seen, _ in listed(project) if session in seen.path or session in seen.part):
            source = Source(seen.host, seen.path, seen.part, seen.stamp, seen.modified)
            with suppress(OSError, Problem):  # A transcript that is gone gives nothing.
                read = exchanges(seen.host, history(seen.host).read(source, Skipped()), locate)
                found |= {one.id: one for one in read if (one.project, one.session) == (project, session)}
        if found:
            yield list(found.values())
