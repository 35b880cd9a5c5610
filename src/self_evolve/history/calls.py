"""Reads what was typed, run and edited in a project, session by session.

Unlike exchanges, this has every command in full and the calls of subagents too, as a hook would have seen them.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from operator import attrgetter
from typing import Literal

from msgspec import Struct

from self_evolve.control.run import Run
from self_evolve.errors import Problem
from self_evolve.history.authorship import split_by_author
from self_evolve.history.exchanges import Locate
from self_evolve.history.locator import Locator
from self_evolve.history.steps import is_edit_tool
from self_evolve.history.store import sources
from self_evolve.hosts.common.history.events import Context, ToolCall, ToolResult, Turn
from self_evolve.hosts.common.history.protocol import Skipped, Source
from self_evolve.hosts.names import HOSTS
from self_evolve.hosts.registry import history
from self_evolve.models.prompts import OWN_PROMPT_MARK

_MOST_TURN = 8000


class Action(Struct, gc=False):
    kind: Literal["turn", "command", "edit"]
    text: str
    """The person's own words, the command line, or the path."""
    at: float
    host: str
    folder: str
    outcome: str = "unknown"


def sessions_of(run: Run, project: str) -> list[list[Action]]:
    """Returns the actions of each session in the run's window, in order. Copied history is in one session only."""
    found: dict[tuple[str, str], list[Action]] = defaultdict(list)
    locator, seen = Locator(run), set[str]()
    listed = sorted(_sources(run, project), key=attrgetter("modified"))
    for done, source in enumerate(listed):
        run.progress("Trying the guard on your history", done, len(listed))
        with suppress(OSError, Problem):  # `health` names a transcript that cannot be read.
            for session, key, action in _actions(source, project, locator.for_source(source)):
                if key not in seen:
                    seen.add(key)
                    found[source.host, session].append(action)
    return sorted((sorted(one, key=attrgetter("at")) for one in found.values()), key=lambda one: one[0].at)


def _sources(run: Run, project: str) -> Iterator[Source]:
    """Yields the sources that have, or may have, activity in the project."""
    own = {(one.host, one.path, one.part) for one, _ in sources.of_project(run.db, project, 0)}
    with_turns = sources.with_a_project(run.db)
    for source in (one for host in HOSTS for one in history(host).sources() if isinstance(one, Source)):
        name = (source.host, source.path, source.part)
        if source.modified >= run.window.since and (name in own or with_turns.get(name) != source.stamp):
            yield source


def _actions(source: Source, project: str, locate: Locate) -> Iterator[tuple[str, str, Action]]:
    context, periods, calls = Context("", ""), None, dict[str, Action]()
    for event in history(source.host).read(source, Skipped()):
        if type(event) is Context:
            context, (owner, periods) = event, locate(event)
            periods = periods if owner == project else None
        elif type(event) is ToolResult:
            if called := calls.pop(event.call, None):
                called.outcome = event.outcome
        elif not isinstance(event, Turn | ToolCall) or periods is None or periods.hides(event.at, event.at):
            continue
        elif isinstance(event, Turn):
            if event.text.startswith(OWN_PROMPT_MARK):
                return
            if not context.headless:
                said = split_by_author(event.text[:_MOST_TURN]).own
                yield context.session, event.key, Action("turn", said, event.at, source.host, context.folder)
        elif event.subject and (event.tool == "shell" or is_edit_tool(event.tool)):
            kind: Literal["command", "edit"] = "command" if event.tool == "shell" else "edit"
            calls[event.key] = Action(kind, event.subject, event.at, source.host, context.folder)
            yield context.session, event.key, calls[event.key]
