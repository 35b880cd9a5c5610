"""A recorded conversation in terms that all hosts share, and the copy of it that a fork continues.

A copy is written anew from these messages, and not from the transcript's own records. That leaves out the instructions
that were recorded with it, and lets every text be scrubbed.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Literal, Protocol

from msgspec import Struct
from msgspec.structs import replace

from self_evolve.hosts.common.history.protocol import Source
from self_evolve.text.scrub import scrub

MOST_CHARACTERS = 400_000
"""With a host's own prompt, this fits the context of its usual models."""

_LONGEST_TEXT = 40_000
_GO_ON = "Continue."
_LEFT_OUT = "[The earlier part of this conversation is left out.]"
_SKILL_LOADED = "[This skill's text is among your standing instructions.]"


class Message(Struct, frozen=True):
    role: Literal["user", "assistant", "call", "result"]
    text: str = ""
    key: str = ""
    """The key of the turn or tool call, as the history reader gives it."""
    call: str = ""
    """The id that joins a call and its result."""
    tool: str = ""
    arguments: Any = None
    """A call's arguments: an object, or a string for a tool that takes free text."""
    failed: bool = False
    skill: str = ""
    """The skill whose text it holds."""

    @property
    def size(self) -> int:
        return len(self.text) + (len(json.dumps(self.arguments)) if self.role == "call" else 0)


class Rewind(Struct, frozen=True):
    """The conversation went back to its first `kept` messages, as after a rewind or a compaction."""

    kept: int


class Forker(Protocol):
    """The part of a host that reads a conversation whole."""

    def messages(self, source: Source, so_far: Sequence[Message]) -> Iterator[Message | Rewind]:
        """Yields the main agent's conversation. The caller keeps `so_far` up to date with what has been yielded."""


class Fork(Struct, frozen=True):
    """A conversation to go on with. With no `past`, it is a new session."""

    past: tuple[Message, ...]
    prompt: str
    folder: str = ""
    """The folder in which it was recorded."""

    @property
    def size(self) -> int:
        return len(self.prompt) + sum(message.size for message in self.past)

    def rewritten(self, rewrite: Callable[[str], str]) -> "Fork":
        past = (replace(m, text=rewrite(m.text), arguments=_rewritten(m.arguments, rewrite)) for m in self.past)
        return replace(self, past=tuple(past), prompt=rewrite(self.prompt))


def cut_before(forker: Forker, source: Source, is_cut: Callable[[str], bool], folder: str, skill: str) -> Fork | None:
    """Returns the scrubbed conversation as it was before the model's reply that holds, or comes just before, that key.

    The recorded text of `skill` is taken out, since that is what is on trial. Returns None if the key is not there.
    """
    said: list[Message] = []
    for found in forker.messages(source, said):
        if isinstance(found, Rewind):
            del said[found.kept :]
        elif found.key and is_cut(found.key):
            break
        else:
            said.append(replace(found, text=_SKILL_LOADED) if skill and found.skill == skill else found)
    else:
        return None
    said = _paired(said)
    while said and said[-1].role == "assistant":
        said.pop()
    if not said:
        return None
    said = _within_limit(said)
    # No host goes on from a tool's result unless it is told something.
    prompt = said.pop().text if said[-1].role == "user" else _GO_ON
    return Fork(tuple(said), prompt, folder).rewritten(lambda text: scrub(text)[:_LONGEST_TEXT])


def _paired(said: Sequence[Message]) -> list[Message]:
    """Returns the messages with each call just before its result, and none that is empty or lacks its other half."""
    results = {message.call: message for message in said if message.role == "result"}
    paired: list[Message] = []
    for message in said:
        if message.role == "call" and (result := results.pop(message.call, None)):
            paired += [message, result]
        elif message.role in ("user", "assistant") and message.text.strip():
            paired.append(message)
    return paired


def _within_limit(said: list[Message]) -> list[Message]:
    """Returns the end of a conversation that is too long, with the request that the agent was working on."""
    room, start = MOST_CHARACTERS, len(said)
    while start and (room := room - said[start - 1].size) > 0:
        start -= 1
    if not start:
        return said if said[0].role == "user" else [Message("user", _LEFT_OUT), *said]
    start += start < len(said) and said[start].role == "result"
    request = [message for message in said[:start] if message.role == "user" and message.key][-1:]
    return [Message("user", _LEFT_OUT), *request, *said[start:]]


def _rewritten(value: Any, rewrite: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {name: _named(name, inner, rewrite) for name, inner in value.items()}
    if isinstance(value, list):
        return [_rewritten(inner, rewrite) for inner in value]
    return rewrite(value) if isinstance(value, str) else value


def _named(name: str, value: Any, rewrite: Callable[[str], str]) -> Any:
    """Rewrites a value together with its name, which may be all that marks it as a secret."""
    if not isinstance(value, str) or not (both := rewrite(f"{name}: {value}")).startswith(f"{name}: "):
        return _rewritten(value, rewrite)
    return both.removeprefix(f"{name}: ")


def with_results(past: Iterable[Message]) -> Iterator[tuple[Message, Message]]:
    """Yields each text with itself, and each call with its result."""
    rest = iter(past)
    for message in rest:
        yield message, next(rest) if message.role == "call" else message
