"""The fields that we read from the lines of a Copilot CLI session."""

from msgspec import Raw, Struct, field

from self_evolve.hosts.common.history.jsonl import LineFormat, Timestamp
from self_evolve.hosts.common.history.translate import AnyArguments


class Place(Struct, gc=False, rename="camel"):
    cwd: str = ""
    repository: str | None = None
    repository_host: str | None = None
    branch: str | None = None
    head_commit: str | None = None


class ToolRequest(Struct, gc=False, rename="camel"):
    tool_call_id: str = ""
    name: str = ""
    arguments: AnyArguments = None


class Result(Struct, gc=False):
    """The result of a tool or of a permission request."""

    content: Raw = Raw()
    """A tool's output, which is decoded only where it may hold an error."""
    kind: str = ""
    feedback: str | None = None


class Error(Struct, gc=False):
    message: str = ""
    code: str | None = None


class ShellExecution(Struct, gc=False, rename="camel"):
    exit_code: int | None = None


class Data(Place, gc=False):
    session_id: str = ""
    context: Place | None = None

    content: str | None = None
    attachments: list[Raw] | None = None
    source: str | None = None
    delivery: str | None = None
    is_autopilot_continuation: bool = False
    reason: str | None = None
    name: str | None = None
    trigger: str | None = None

    tool_requests: list[ToolRequest] | None = None
    tool_call_id: str = ""
    parent_tool_call_id: str | None = None
    tool_name: str = ""
    arguments: AnyArguments = None
    success: bool = True
    result: Result | None = None
    error: Error | None = None
    shell_execution: ShellExecution | None = None


class Header(Struct, gc=False):
    kind: str = field(default="", name="type")


class Line(Struct, gc=False, rename="camel"):
    kind: str = field(default="", name="type")
    id: str = ""
    timestamp: Timestamp | None = None
    agent_id: str | None = None
    data: Data = field(default_factory=Data)


def _family(prefix: str, *names: str) -> set[str]:
    return {f"{prefix}.{name}" for name in names}


LINES = LineFormat(
    Line,
    Header,
    used=frozenset(
        {"user.message", "assistant.message", "system.message", "permission.completed", "abort"}
        | _family("session", "start", "resume", "context_changed", "model_change", "shutdown")
        | _family("tool", "execution_start", "execution_complete")
        | _family("skill", "invoked", "invoked_ref")
    ),
    unused=frozenset(
        {"permission.requested", "tool.user_requested", "system.notification", "hook.start", "hook.end"}
        | _family("assistant", "turn_start", "turn_end", "reasoning")
        | _family("skill", "context_delivered", "context_delivered_ref")
        | _family("subagent", "started", "completed", "failed", "selected", "deselected", "configured")
        | _family("session", "info", "warning", "error", "usage_record", "usage_checkpoint", "truncation")
        | _family("session", "mode_changed", "plan_changed", "permissions_changed", "auto_mode_resolved")
        | _family("session", "compaction_start", "compaction_complete", "task_complete", "workspace_file_changed")
        | _family("model", "turn_started", "turn_ended", "model_call_started", "model_call_success")
        | _family("model", "message", "response", "messages_snapshot")
    ),
)
