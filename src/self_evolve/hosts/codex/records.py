"""The fields that we read from the lines of a Codex rollout, in each of its dialects."""

from msgspec import Raw, Struct, field
from msgspec.json import Decoder

from self_evolve.hosts.common.history.jsonl import LineFormat, Timestamp, decode


class Part(Struct, gc=False):
    type: str = ""
    text: str = ""


class Git(Struct, gc=False):
    repository_url: str | None = None
    branch: str | None = None
    commit_hash: str | None = None


class HistoryBase(Struct, gc=False):
    end_ordinal_exclusive: int | None = None


class Body(Struct, gc=False):
    """A line's payload, or the item inside it. `Raw` fields are large, or differ in type from kind to kind."""

    type: str = ""
    id: str | None = None
    item: "Body | None" = None

    cwd: str | None = None
    git: Git | None = None
    source: str | dict[str, object] | None = None
    originator: str | None = None
    thread_source: str | None = None
    session_id: str | None = None
    parent_thread_id: str | None = None
    forked_from_id: str | None = None
    history_mode: str | None = None
    history_base: HistoryBase | None = None
    subagent_history_start_ordinal: int | None = None

    role: str = ""
    message: str = ""
    content: Raw = Raw()
    reason: str | None = None
    num_turns: int = 0

    call_id: str | None = None
    name: str = ""
    arguments: Raw = Raw()
    input: str = ""
    action: Raw = Raw()
    output: Raw = Raw()

    command: list[str] | str | None = None
    status: object = None
    success: bool | None = None
    exit_code: int | None = None
    aggregated_output: Raw = Raw()
    stderr: Raw = Raw()
    result: Raw = Raw()


class Line(Body, gc=False):
    """One line of a rollout. The earliest rollouts have no envelope, so a line may be its own body."""

    timestamp: Timestamp | None = None
    ordinal: int | None = None
    payload: Body | None = None
    record_type: str = ""

    @property
    def kind(self) -> str:
        return _kind(self, self.payload.type if self.payload else "")


class Tag(Struct, gc=False):
    type: str = ""


class Header(Tag, gc=False):
    payload: Tag = field(default_factory=Tag)
    record_type: str = ""
    id: object = None
    timestamp: object = None

    @property
    def kind(self) -> str:
        return _kind(self, self.payload.type)


def _kind(line: Line | Header, inner: str) -> str:
    """Returns `event_msg/<type>` for an event, a response item's own type, or else the line's."""
    if line.type == "event_msg":
        return f"event_msg/{inner}"
    if line.type == "response_item":
        return inner
    return line.type or line.record_type or ("session_meta" if line.id and line.timestamp else "")


class _Wrapped(Struct, gc=False):
    content: str = ""


_TEXT: Decoder[str | list[Part] | _Wrapped] = Decoder(str | list[Part] | _Wrapped)


def text_in(value: Raw) -> str:
    """Returns the text of a field that holds a string or a list of parts."""
    decoded = decode(_TEXT, bytes(value)) or ""
    if isinstance(decoded, list):
        return "\n".join(part.text for part in decoded if part.text)
    return decoded if isinstance(decoded, str) else decoded.content


def _events(*names: str) -> set[str]:
    return {f"event_msg/{name}" for name in names}


HOSTED_CALLS = {"web_search_call", "image_generation_call"}
"""Calls that the provider runs, which have no output record."""
CALLS = {"function_call", "custom_tool_call", "local_shell_call", "tool_search_call", *HOSTED_CALLS}
OUTPUTS = {"function_call_output", "custom_tool_call_output", "tool_search_output"}
ENDS = _events("exec_command_end", "patch_apply_end", "mcp_tool_call_end", "dynamic_tool_call_response")

USED = frozenset(
    {"session_meta", "turn_context", "message", *CALLS, *OUTPUTS, *ENDS}
    | _events("user_message", "agent_message", "item_completed")
    | _events("task_started", "task_complete", "turn_aborted", "thread_rolled_back")
)

LINES = LineFormat(
    Line,
    Header,
    used=USED,
    unused=frozenset(
        {"state", "world_state", "compacted", "token_usage_record", "inter_agent_communication_metadata"}
        | {"reasoning", "agent_message", "additional_tools", "ghost_snapshot", "compaction"}
        | _events("token_count", "agent_reasoning", "agent_reasoning_raw_content", "context_compacted", "error")
        | _events("thread_settings_applied", "thread_name_updated", "entered_review_mode", "exited_review_mode")
        | _events("web_search_end", "image_generation_end", "view_image_tool_call", "undo_completed")
        | _events("collab_agent_spawn_end", "collab_agent_interaction_end", "collab_waiting_end", "collab_close_end")
    ),
)
