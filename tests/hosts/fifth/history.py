from collections.abc import Iterator
from pathlib import Path

from msgspec import DecodeError, json

from self_evolve.hosts.common.history.events import Context, Event, Reply, SkillLoad, Turn
from self_evolve.hosts.common.history.files import file_source, sources_under
from self_evolve.hosts.common.history.protocol import Skipped, Source, Unreadable
from self_evolve.hosts.common.history.sample import Conversation


def sources() -> Iterator[Source | Unreadable]:
    return sources_under("fifth", Path.home() / ".fifth", lambda parts: parts[-1].endswith(".json"))


def sources_in(path: Path) -> list[Source]:
    try:
        json.decode(path.read_bytes(), type=Conversation)
    except DecodeError:
        return []
    return [file_source("fifth", path)]


def read(source: Source, skipped: Skipped) -> Iterator[Event]:
    conversation = json.decode(Path(source.path).read_bytes(), type=Conversation)
    yield Context(conversation.session, conversation.folder, conversation.headless)
    for at, round_ in conversation.timed_rounds():
        yield Turn(conversation.id_for(at), at, round_.typed)
        if round_.skill:
            yield SkillLoad(round_.skill)
        yield Reply(round_.reply)
