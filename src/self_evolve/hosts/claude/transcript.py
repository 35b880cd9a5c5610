"""Turns the rows of one Claude Code transcript into events."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

from self_evolve.hosts.claude import wording
from self_evolve.hosts.claude.blocked import reads_as_blocked
from self_evolve.hosts.claude.queue import InputQueue
from self_evolve.hosts.claude.records import Attachment, Block, Origin, PermissionDecision, Row, texts_in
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
from self_evolve.hosts.common.history.protocol import Skipped, Source
from self_evolve.hosts.common.history.translate import derived_key, failure, may_hide_an_error, subject_of, success

SHELL_TOOLS = {"Bash", "PowerShell"}
SCRIPTED_ENTRYPOINTS = ("sdk", "mcp", "claude-code-github-action")
REMEMBERED_ROWS = 100_000


class Transcript:
    def __init__(self, source: Source) -> None:
        self._undated = source.modified
        self._context = Context(Path(source.path).stem, "")
        self._place: tuple[object, ...] | None = None
        self._queue = InputQueue()
        self._open_calls: dict[str, ToolCall] = {}
        self._sent: set[int] = set()
        self._command: tuple[str, Turn] | None = None
        """A slash command's name and arguments. Only the next row tells a skill from a built-in one."""
        self._just_denied = False

    def events(self, rows: Iterable[Row], skipped: Skipped) -> Iterator[Event]:
        # Some releases write earlier rows again after a resume or a compaction.
        seen: set[str] = set()
        calls = self._open_calls
        for row in rows:
            if uuid := row.uuid:
                if uuid in seen:
                    continue
                if len(seen) == REMEMBERED_ROWS:
                    seen.clear()
                seen.add(uuid)
            if row.message is None:
                yield from self._without_message(row, skipped)
                continue
            place = (row.session_id, row.cwd, row.git_branch, row.entrypoint, row.is_sidechain, row.prompt_source)
            if place != self._place:
                yield from self._move(row)
            blocks = row.message.content
            if isinstance(blocks, str):
                blocks = [Block("text", blocks)]
            # Nine rows in ten are the model's, or one tool's success. A generator for each would double their cost.
            if row.kind == "assistant":
                self._command = None
                self._just_denied = False
                if self._queue.removed and not row.is_sidechain:
                    yield from self._queue.take_removed()
                for block in blocks:
                    if block.type == "tool_use":
                        call = calls[block.id] = self._call(row, block)
                        yield call
                    elif block.type == "text" and block.text and not row.is_api_error_message:
                        yield Reply(block.text)
            elif len(blocks) == 1 and (called := calls.get(blocks[0].tool_use_id)) and _is_success(blocks[0], called):
                self._command = None
                del calls[blocks[0].tool_use_id]
                yield _success(called, blocks[0])
            else:
                yield from self._user(row, blocks)

    def _without_message(self, row: Row, skipped: Skipped) -> Iterator[Event]:
        if row.attachment and row.attachment.type == "queued_command":
            yield from self._queued(row, row.attachment)
        elif row.kind == "queue-operation" and not self._context.subagent:
            self._queue.apply(row, self._at(row))
        elif row.kind in ("user", "assistant"):
            skipped.bad_lines += 1

    def _move(self, row: Row) -> Iterator[Context]:
        before = self._context
        if row.entrypoint:
            headless = row.entrypoint.startswith(SCRIPTED_ENTRYPOINTS)
        else:
            headless = row.prompt_source == "sdk" if row.prompt_source else before.headless
        session, folder = row.session_id or before.session, row.cwd or before.folder
        self._context = Context(session, folder, headless, row.is_sidechain, branch=row.git_branch or "")
        if self._place is None or self._context != before:
            yield self._context
        self._place = (row.session_id, row.cwd, row.git_branch, row.entrypoint, row.is_sidechain, row.prompt_source)

    def _call(self, row: Row, block: Block) -> ToolCall:
        key = f"{self._key(row)}:{block.id}"
        if block.name in SHELL_TOOLS:
            return ToolCall(key, self._at(row), "shell", subject_of(block.input, shell=True))
        # The first releases with skills named the skill in `command`.
        subject = subject_of(block.input) or subject_of(block.input, shell=block.name == "Skill")
        return ToolCall(key, self._at(row), block.name, subject)

    def _user(self, row: Row, blocks: list[Block]) -> Iterator[Event]:
        command, self._command = self._command, None
        texts = []
        has_result = False
        for block in blocks:
            if block.type == "tool_result":
                has_result = True
                call = self._open_calls.pop(block.tool_use_id, None)
                if block.is_error:
                    yield from self._error(row, block, call)
                elif call:
                    yield _success(call, block)
                    if call.tool == "Skill":
                        yield SkillLoad(call.subject.removeprefix("/"))
            elif block.type == "text":
                texts.append(block.text.strip())
        if has_result and not texts:
            return
        first = texts[0] if texts else ""
        if row.is_meta:
            if command and not row.source_tool_use_id and not first.startswith(wording.COMMAND_CAVEAT):
                name, turn = command
                yield turn
                if first.startswith(wording.SKILL_BODY):
                    yield SkillLoad(name)
            return
        if first.startswith(wording.INTERRUPT):
            if not self._just_denied:
                yield Interrupt()
            self._just_denied = False
        if not _is_from_person(row):
            return
        if first.startswith(wording.COMMAND):
            name, arguments = wording.command_in(first)
            self._command = name, self._turn(row, arguments, "command")
        elif has_result:
            if (words := wording.typed_words(texts)) and words != row.user_feedback:
                yield self._turn(row, words, "mid-turn")
        elif (words := wording.typed_words(texts)) or any(block.type in ("image", "document") for block in blocks):
            self._just_denied = False
            # An accepted plan comes back as a prompt, in the model's words.
            yield self._turn(row, "" if row.plan_content else words, "prompt")

    def _error(self, row: Row, block: Block, call: ToolCall | None) -> Iterator[Event]:
        output = "\n".join(texts_in(block.content))
        result = _error_result(row, call.key if call else "", call.tool if call else "", output)
        if call:
            yield result
        if result.outcome == "denied":
            self._just_denied = True
            if feedback := (row.user_feedback or "").strip() or wording.denial_feedback(output):
                yield Turn(f"{self._key(row)}:{block.tool_use_id}", self._at(row), feedback, "denial")

    def _queued(self, row: Row, queued: Attachment) -> Iterator[Event]:
        words = wording.typed_words(texts_in(queued.prompt))
        self._queue.forget(words)
        typed = queued.command_mode == "prompt" and not queued.is_meta and _is_human(queued.origin)
        if words and typed and not row.is_sidechain:
            yield from self._move(row)
            yield self._turn(row, words, "mid-turn")

    def _turn(self, row: Row, text: str, via: Literal["prompt", "mid-turn", "command"]) -> Turn:
        self._queue.forget(text)
        point = hash((row.parent_uuid, text))
        resent = row.parent_uuid is not None and point in self._sent
        self._sent.add(point)
        return Turn(self._key(row), self._at(row), text, via, resent, side_channel=via == "mid-turn")

    def _key(self, row: Row) -> str:
        if row.uuid:
            return f"claude:{row.uuid}"
        return derived_key("claude", self._context.session, row.timestamp and self._at(row), len(self._sent))

    def _at(self, row: Row) -> float:
        return row.timestamp.timestamp() if row.timestamp else self._undated


def _is_success(block: Block, call: ToolCall) -> bool:
    """Whether the block is the successful result of a tool that loads no skill."""
    return block.type == "tool_result" and not block.is_error and call.tool != "Skill"


def _success(call: ToolCall, block: Block) -> ToolResult:
    if call.tool == "shell" and may_hide_an_error(call.subject):
        return success(call.key, call.subject, "\n".join(texts_in(block.content)))
    return ToolResult(call.key, "ok")


def _error_result(row: Row, call: str, tool: str, output: str) -> ToolResult:
    """Tells a refusal, an interrupt and a failure apart. All carry the error flag, and two share a denial kind."""
    decision = row.permission_decision or PermissionDecision()
    if row.tool_call_ended == "stopped_during_run" or output.startswith(wording.CANCELLED):
        return ToolResult(call, "stopped")
    by_setting = decision.decision == "reject" and not decision.source.startswith("user")
    # The output of a tool that was allowed to run must not pass for the person's refusal.
    reads_as_refusal = decision.decision != "accept" and output.startswith(wording.REJECTED)
    if not by_setting and (row.tool_denial_kind == "user-rejected" or reads_as_refusal):
        return ToolResult(call, "denied")
    if by_setting or row.tool_denial_kind or (decision.decision != "accept" and reads_as_blocked(row, tool, output)):
        return ToolResult(call, "stopped", blocked=True)
    return failure(call, output)


def _is_from_person(row: Row) -> bool:
    """Whether a person wrote the row, or the script that stands in for one in a headless run."""
    written_by_host = row.is_compact_summary or row.is_visible_in_transcript_only or row.prompt_source == "system"
    return not (row.is_sidechain or written_by_host) and _is_human(row.origin)


def _is_human(origin: Origin | None) -> bool:
    return origin is None or origin.kind == "human"
