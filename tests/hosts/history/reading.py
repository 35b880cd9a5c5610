"""Reads transcripts in tests, and picks out what a test is about."""

from self_evolve.hosts import names
from self_evolve.hosts.common.history.events import Context, SkillLoad, ToolCall, ToolResult, Turn
from self_evolve.hosts.common.history.protocol import Skipped
from self_evolve.hosts.common.history.sample import write_lines
from self_evolve.hosts.registry import history

HOSTS = tuple(names.HOSTS)


def read_file(host, path, skipped=None):
    reader = history(host)
    return [event for source in reader.sources_in(path) for event in reader.read(source, skipped or Skipped())]


def read_home(host):
    reader = history(host)
    return [event for source in reader.sources() for event in reader.read(source, Skipped())]


def read_records(host, folder, records):
    """Also checks that every line was understood."""
    skipped = Skipped()
    events = read_file(host, write_lines(folder / "transcript.jsonl", records), skipped)
    assert skipped == Skipped()
    return events


def only(kind, events):
    return [event for event in events if isinstance(event, kind)]


def turns(events):
    return [(turn.via, turn.text) for turn in only(Turn, events)]


def keys(events):
    return [event.key for event in only(Turn | ToolCall, events)]


def skills(events):
    return [load.name for load in only(SkillLoad, events)]


def steps(events):
    """The subject, outcome and error of each call that has a result."""
    calls = {call.key: call for call in only(ToolCall, events)}
    return [(calls[result.call].subject, result.outcome, result.error) for result in only(ToolResult, events)]


def contexts_of(kind, events):
    """The context in force at each event of one kind."""
    found, context = [], None
    for event in events:
        if isinstance(event, Context):
            context = event
        elif isinstance(event, kind):
            found.append(context)
    return found
