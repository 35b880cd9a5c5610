"""The fields that we read from Claude Code's transcript rows."""

from msgspec import Raw, Struct, field
from msgspec.json import Decoder

from self_evolve.hosts.common.history.jsonl import LineFormat, Timestamp, decode
from self_evolve.hosts.common.history.translate import AnyArguments


class Block(Struct, gc=False):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    input: AnyArguments = None
    tool_use_id: str = ""
    is_error: bool | None = None
    content: Raw = Raw()
    """A tool's output. It is most of a transcript's bytes, and is decoded only where it may hold an error."""


class Message(Struct, gc=False):
    content: str | list[Block]


class Origin(Struct, gc=False):
    kind: str = ""


class Attachment(Struct, gc=False, rename="camel"):
    type: str = ""
    prompt: Raw = Raw()
    command_mode: str = "prompt"
    origin: Origin | None = None
    is_meta: bool = False


class PermissionDecision(Struct, gc=False):
    decision: str = ""
    source: str = ""


class Header(Struct, gc=False):
    kind: str = field(default="", name="type")


class Row(Struct, gc=False, rename="camel"):
    kind: str = field(default="", name="type")
    uuid: str = ""
    parent_uuid: str | None = None
    timestamp: Timestamp | None = None
    session_id: str = ""
    cwd: str = ""
    git_branch: str | None = None
    entrypoint: str | None = None
    version: object = None
    is_sidechain: bool = False
    message: Message | None = None

    origin: Origin | None = None
    prompt_source: str | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    is_visible_in_transcript_only: bool | None = None
    is_api_error_message: bool | None = None
    source_tool_use_id: str | None = field(default=None, name="sourceToolUseID")
    plan_content: Raw = Raw()

    tool_denial_kind: str | None = None
    tool_call_ended: str | None = None
    permission_decision: PermissionDecision | None = None
    user_feedback: str | None = None

    attachment: Attachment | None = None
    operation: str = ""
    reason: str | None = None
    content: Raw = Raw()


_CONTENT: Decoder[str | list[Block]] = Decoder(str | list[Block])


def texts_in(content: Raw) -> list[str]:
    """Returns the text of a field that holds a string or a list of blocks."""
    value = decode(_CONTENT, bytes(content)) or []
    return [value] if isinstance(value, str) else [block.text for block in value if block.type == "text"]


ROWS = LineFormat(
    Row,
    Header,
    used=frozenset({"user", "assistant", "attachment", "queue-operation"}),
    unused=frozenset(
        {
            *("system", "progress", "summary", "last-prompt", "call-started", "declined-call", "tools-used"),
            *("api-request", "api-request-blob", "api-request-route", "api-request-shape", "cost-state"),
            *("file-history-snapshot", "file-history-delta", "attribution-snapshot", "content-replacement"),
            *("ai-title", "custom-title", "tag", "pr-link", "agent-name", "agent-color", "agent-setting"),
            *("mode", "permission-mode", "worktree-state", "atis-latch"),
        }
    ),
)
