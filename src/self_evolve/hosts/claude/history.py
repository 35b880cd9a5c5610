"""Claude Code's history: a file for each session and each subagent.

The reader is imported late, because a sync with nothing new only lists the sessions.
"""

from collections.abc import Iterator
from pathlib import Path

from self_evolve.hosts.claude.home import claude_home
from self_evolve.hosts.common.history.events import Event
from self_evolve.hosts.common.history.files import file_source, sources_under
from self_evolve.hosts.common.history.jsonl import open_lines
from self_evolve.hosts.common.history.protocol import Skipped, Source, Unreadable

HOST = "claude"


def sources() -> Iterator[Source | Unreadable]:
    return sources_under(HOST, claude_home() / "projects", _is_transcript)


def sources_in(path: Path) -> list[Source]:
    from self_evolve.hosts.claude.records import ROWS

    with open_lines(path) as stream:
        return [file_source(HOST, path)] if ROWS.recognises(stream) else []


def read(source: Source, skipped: Skipped) -> Iterator[Event]:
    from self_evolve.hosts.claude.records import ROWS
    from self_evolve.hosts.claude.transcript import Transcript

    with open_lines(Path(source.path)) as stream:
        yield from Transcript(source).events(ROWS.records(stream, skipped), skipped)


def _is_transcript(parts: tuple[str, ...]) -> bool:
    """Whether it is `<project>/<session>.jsonl`, or a subagent's file anywhere in the session's folder."""
    return parts[-1].endswith(".jsonl") and (len(parts) == 2 or parts[-1].startswith("agent-"))
