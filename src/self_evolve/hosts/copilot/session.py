"""Turns the lines of one Copilot CLI session into events."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path

from msgspec import structs

from self_evolve.hosts.common.history.events import (
    Context,
    Event,
    Interrupt,
    Reply,
    SkillLoad,
    ToolCall,
    ToolResult,
    Turn,
)
from self_evolve.hosts.common.history.jsonl import string_in
from self_evolve.hosts.common.history.protocol import Source
from self_evolve.hosts.common.history.translate import (
    AnyArguments,
    derived_key,
    failure,
    may_hide_an_error,
    subject_of,
    success,
)
from self_evolve.hosts.copilot.records import Data, Line, Place, Result

SHELL_TOOLS = {"bash", "powershell", "local_shell"}
HEADLESS_PROMPT = "You are running in non-interactive mode"
FASTER_THAN_TYPING_SECONDS = 1
DENIED_BY_PERSON = "denied-interactively-by-user"
REJECTED = "The user rejected this tool call"

_EXIT_NOTE = re.compile(r"<[^<>]*with exit code (-?\d+)>\s*\Z")


class Session:
    """The state of reading one session.

    Copilot has no flag for a headless run, but its system prompt differs. Newer releases write that prompt just after
    the user's, so a typed prompt is held back for one line. If that line is not there yet, and nothing else has shown
    what kind of run it is, the prompt waits for the next read.
    """

    def __init__(self, source: Source) -> None:
        self._undated = source.modified
        self._timestamp: datetime | None = None
        self._context = Context(Path(source.path).parent.name, "")
        self._announced: Context | None = None
        self._started: float | None = None
        self._opened_terminal = False
        self._run_is_unclear = False
        self._held: list[Event] = []
        self._typed_skills: list[SkillLoad] = []
        self._open_calls: dict[str, ToolCall] = {}
        self._just_denied = False
        self._lines = 0

    def events(self, lines: Iterable[Line]) -> Iterator[Event]:
        for line in lines:
            self._lines += 1
            self._timestamp = line.timestamp or self._timestamp
            subagent = bool(line.agent_id or line.data.parent_tool_call_id)
            if line.kind == "system.message" and not subagent:
                self._note_system_prompt(line.data.content or "")
            if self._held:
                yield from self._in_context(self._held)
                self._held, self._run_is_unclear = [], False
            yield from self._in_context(self._translate(line, subagent=subagent), subagent=subagent)
        if not self._run_is_unclear:
            yield from self._in_context(self._held)

    def _at(self) -> float:
        return self._timestamp.timestamp() if self._timestamp else self._undated

    def _in_context(self, events: Iterable[Event], *, subagent: bool = False) -> Iterator[Event]:
        for event in events:
            context = structs.replace(self._context, subagent=True) if subagent else self._context
            if context is not self._announced and context != self._announced:
                self._announced = context
                yield context
            yield event

    def _translate(self, line: Line, *, subagent: bool) -> Iterator[Event]:
        data = line.data
        match line.kind:
            case "assistant.message":
                self._just_denied = False
                yield from self._take_typed_skills()
                if data.content:
                    yield Reply(data.content)
                for request in data.tool_requests or ():
                    yield self._call(line, request.tool_call_id, request.name, request.arguments)
            case "tool.execution_start" if data.tool_call_id not in self._open_calls:
                yield self._call(line, data.tool_call_id, data.tool_name, data.arguments)
            case "tool.execution_complete" if call := self._open_calls.pop(data.tool_call_id, None):
                yield from self._result(call, data)
            case "permission.completed" if data.result and data.result.kind.startswith("denied"):
                yield from self._refusal(data.tool_call_id, data.result)
            case "skill.invoked" | "skill.invoked_ref" if data.name:
                if data.trigger == "user-invoked":
                    self._typed_skills.append(SkillLoad(data.name))
                else:
                    yield SkillLoad(data.name)
            case _ if subagent:
                pass
            case "user.message" if data.source in (None, "user") and not data.is_autopilot_continuation:
                self._hold_prompt(line)
            case "abort":
                if "user" in (data.reason or "user") and not self._just_denied:
                    yield Interrupt()
                self._just_denied = False
            case "session.start" | "session.resume" | "session.context_changed":
                self._started = self._at() if line.kind == "session.start" else None
                self._run_is_unclear |= line.kind != "session.context_changed"
                self._move(data.session_id, data.context or data)
            case "session.model_change" if data.source == "startup":
                self._opened_terminal, self._run_is_unclear = True, False
                self._context = structs.replace(self._context, headless=False)

    def _move(self, session: str, place: Place) -> None:
        if session:
            self._context = structs.replace(self._context, session=session)
        if place.cwd:
            remote = f"https://{place.repository_host or 'github.com'}/{place.repository}" if place.repository else ""
            branch, commit = place.branch or "", place.head_commit or ""
            self._context = structs.replace(
                self._context, folder=place.cwd, remote=remote, branch=branch, commit=commit
            )

    def _note_system_prompt(self, prompt: str) -> None:
        # The second sign outlasts a change in the prompt's wording.
        prompted_at_start = (
            bool(self._held)
            and not self._opened_terminal
            and self._started is not None
            and 0 < self._at() - self._started < FASTER_THAN_TYPING_SECONDS
        )
        self._context = structs.replace(self._context, headless=HEADLESS_PROMPT in prompt or prompted_at_start)
        self._run_is_unclear = False

    def _hold_prompt(self, line: Line) -> None:
        text = (line.data.content or "").strip()
        if not (text or line.data.attachments) or text.startswith(("<skill-context", "<system_notification>")):
            return
        self._just_denied = False
        skills = self._take_typed_skills()
        if skills and text.startswith("/"):
            turn = Turn(self._key(line), self._at(), "".join(text.split(maxsplit=1)[1:]), "command")
        elif line.data.delivery in ("steering", "queued"):
            turn = Turn(self._key(line), self._at(), text, "mid-turn")
        else:
            turn = Turn(self._key(line), self._at(), text)
        self._held = [turn, *skills]

    def _take_typed_skills(self) -> list[SkillLoad]:
        """Returns and clears the typed skills, which are recorded before the prompt that asked for them."""
        skills, self._typed_skills = self._typed_skills, []
        return skills

    def _call(self, line: Line, call_id: str, tool: str, arguments: AnyArguments) -> ToolCall:
        shell = tool in SHELL_TOOLS
        subject = subject_of(arguments, shell=shell)
        call = ToolCall(f"{self._key(line)}:{call_id}", self._at(), "shell" if shell else tool, subject)
        self._open_calls[call_id] = call
        return call

    def _refusal(self, call_id: str, permission: Result) -> Iterator[Event]:
        if call := self._open_calls.pop(call_id, None):
            if permission.kind == DENIED_BY_PERSON:
                yield from self._denial(call, permission.feedback or "")
            else:
                yield ToolResult(call.key, "stopped", blocked=True)

    def _denial(self, call: ToolCall, feedback: str) -> Iterator[Event]:
        self._just_denied = True
        yield ToolResult(call.key, "denied")
        if feedback.strip():
            yield Turn(f"{call.key}:feedback", self._at(), feedback.strip(), "denial")

    def _result(self, call: ToolCall, data: Data) -> Iterator[Event]:
        is_shell = call.tool.endswith(("shell", "bash"))
        if data.error and data.error.code in ("denied", "rejected"):
            # Releases that do not record permissions leave only the message to say who refused.
            if data.error.message.startswith(REJECTED) and not self._context.headless:
                yield from self._denial(call, data.error.message.partition("User feedback:")[2])
            else:
                yield ToolResult(call.key, "stopped", blocked=True)
        elif not data.success:
            yield failure(call.key, data.error.message if data.error else _output(data))
        elif is_shell and _exit_code(data):
            yield failure(call.key, _EXIT_NOTE.sub("", _output(data)))
        elif is_shell and may_hide_an_error(call.subject):
            yield success(call.key, call.subject, _output(data))
        else:
            yield ToolResult(call.key, "ok")

    def _key(self, line: Line) -> str:
        return f"copilot:{line.id}" if line.id else derived_key("copilot", self._context.session, self._lines)


def _output(data: Data) -> str:
    return string_in(data.result.content) if data.result else ""


def _exit_code(data: Data) -> int | None:
    if data.shell_execution:
        return data.shell_execution.exit_code
    note = _EXIT_NOTE.search(_output(data)[-100:])
    return int(note[1]) if note else None
