"""The fields that we read from OpenCode's sessions, messages and parts, wherever they are stored.

Times are milliseconds since the epoch.
"""

from typing import TypeVar

from msgspec import UNSET, Raw, Struct, UnsetType, field
from msgspec.json import Decoder

from self_evolve.hosts.common.history.jsonl import decode
from self_evolve.hosts.common.history.protocol import Skipped
from self_evolve.hosts.common.history.translate import AnyArguments

T = TypeVar("T")


class Time(Struct, gc=False):
    created: float = 0
    completed: float | None = None


class Rule(Struct, gc=False):
    permission: str = ""
    action: str = ""


class Revert(Struct, gc=False):
    message_id: str = field(name="messageID")


class Session(Struct):
    id: str
    directory: str
    time: Time
    parent_id: str | None = field(default=None, name="parentID")
    permission: list[Rule] | None = None
    revert: Revert | None = None

    def has_made(self, message: "Message") -> bool:
        """Whether the message is known to be its own. A fork copies its parent's messages with their old times."""
        return message.time.created >= self.time.created


class Error(Struct, gc=False):
    name: str = ""


class Message(Struct, gc=False):
    role: str
    id: str = ""
    time: Time = field(default_factory=Time)
    error: Error | None = None
    summary: Raw = Raw()
    """`true` on a compaction summary. On a user message it is an unrelated object."""
    tokens: Raw = Raw()


class Metadata(Struct, gc=False):
    exit: int | UnsetType | None = UNSET
    """Null for a command that was killed."""


class State(Struct, gc=False):
    status: str = ""
    input: AnyArguments = None
    output: Raw = Raw()
    error: str = ""
    metadata: Metadata | None = None


class Part(Struct, gc=False):
    type: str
    id: str = ""
    text: str = ""
    synthetic: bool = False
    ignored: bool = False
    overflow: bool = False
    tool: str = ""
    state: State = field(default_factory=State)


Entry = tuple[Message, list[Part]]

SESSION = Decoder(Session)
MESSAGE = Decoder(Message)
PART = Decoder(Part)


def decode_or_count(decoder: Decoder[T], data: bytes, skipped: Skipped) -> T | None:
    record = decode(decoder, data)
    if record is None:
        skipped.bad_lines += 1
    return record
