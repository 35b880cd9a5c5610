"""Reads the transcripts once, and counts what happened by week, host and project."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from functools import cache
from itertools import chain
from operator import attrgetter

from self_evolve.control.off_periods import OffPeriods
from self_evolve.control.run import Run
from self_evolve.errors import Problem
from self_evolve.history.exchanges import Exchange, Locate, exchanges
from self_evolve.history.locator import Locator
from self_evolve.hosts.common.history.events import Context, Event, Interrupt, SkillLoad, ToolCall, ToolResult, Turn
from self_evolve.hosts.common.history.protocol import Skipped, Source
from self_evolve.hosts.names import HOSTS
from self_evolve.hosts.registry import history
from self_evolve.report.records import Tally

Cell = tuple[str, str, str]
"""A week, a host and a project's id."""

_QUARTER_HOUR = 900


class Activity:
    """What is in the run's window, outside Off periods and exclusions. Copied history counts once."""

    def __init__(self, run: Run) -> None:
        self.cells: dict[Cell, Tally] = defaultdict(Tally)
        self.exchanges: dict[str, list[Exchange]] = defaultdict(list)
        self.sources: dict[tuple[str, str], set[Source]] = defaultdict(set)
        """By host and session."""
        self.skills_loaded: dict[str, set[str]] = defaultdict(set)
        self.off_periods: dict[tuple[str, str], set[OffPeriods]] = defaultdict(set)
        """By host and session: those of every project that it was in."""
        self.unreadable = 0
        self._seen: set[int] = set()
        listed = [found for host in HOSTS for found in history(host).sources()]
        recent = [one for one in listed if isinstance(one, Source) and one.modified + 60 >= run.window.since]
        self.unreadable += sum(not isinstance(one, Source) for one in listed)
        locator = Locator(run)
        for done, source in enumerate(sorted(recent, key=attrgetter("modified"))):
            run.progress("Reading history", done, len(recent))
            try:
                self._read(source, cache(locator.for_source(source)))
            except (OSError, Problem):
                self.unreadable += 1

    def _read(self, source: Source, locate: Locate) -> None:
        events = self._counting(source.host, self._events_of(source), locate)
        for exchange in exchanges(source.host, events, locate):
            if exchange.id not in self._seen:
                self._seen.add(exchange.id)
                exchange.previous_reply = exchange.pasted = ""
                self.cells[cell_of(exchange)].turns += 1
                self.exchanges[exchange.project].append(exchange)
                self.sources[source.host, exchange.session].add(source)

    def _events_of(self, source: Source) -> Iterator[Event]:
        """Returns its events. A transcript with bad lines, and with nothing that was said or done, is unreadable."""
        skipped, start = Skipped(), list[Event]()
        events = history(source.host).read(source, skipped)
        for event in events:
            start.append(event)
            if type(event) is not Context:
                return chain(start, events)
        self.unreadable += bool(skipped.bad_lines)
        return iter(start)

    def _counting(self, host: str, events: Iterable[Event], locate: Locate) -> Iterator[Event]:
        """Passes the events on. Exchanges leave out subagents' calls and interrupts, so those are counted here."""
        place: tuple[str, OffPeriods] | None = None
        tally, open_calls = None, dict[str, Tally]()
        for event in events:
            if type(event) is Context:
                left, place = place, locate(event)
                tally = tally if left and left[0] == place[0] else None  # What follows is another project's.
                self.off_periods[host, event.session].add(place[1])
            elif place and (type(event) is ToolCall or type(event) is Turn):
                is_new = hash(event.key) not in self._seen and not place[1].hides(event.at, event.at)
                self._seen.add(hash(event.key))
                tally = self.cells[_week_of(event.at), host, place[0]] if is_new else None
                if tally and type(event) is ToolCall:
                    tally.tool_calls += 1
                    open_calls[event.key] = tally
            elif type(event) is ToolResult and (called := open_calls.pop(event.call, None)):
                called.failed_tool_calls += event.outcome == "failed" or event.blocked
                called.interrupts += event.outcome == "denied"
            elif tally and type(event) is Interrupt:
                tally.interrupts += 1
            elif tally and place and type(event) is SkillLoad:
                self.skills_loaded[place[0]].add(event.name.rpartition(":")[2])
            yield event


def cell_of(exchange: Exchange) -> Cell:
    return _week_of(exchange.at), exchange.host, exchange.project


def day_of(moment: float) -> date:
    return date(*time.localtime(_possible(moment))[:3])


def _week_of(moment: float) -> str:
    return _monday(int(_possible(moment) // _QUARTER_HOUR))


def _possible(moment: float) -> float:
    """What a wrong clock put in the future counts as now, so that the real weeks stay in view."""
    return min(max(moment, 0), time.time())


@cache
def _monday(quarter_hour: int) -> str:
    """Every time zone's midnight falls on a quarter of an hour."""
    day = day_of(quarter_hour * _QUARTER_HOUR)
    return (day - timedelta(days=day.weekday())).isoformat()
