"""Turns the lines of one Codex rollout into events."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Literal

from msgspec import structs

from self_evolve.hosts.codex.calls import Calls
from self_evolve.hosts.codex.records import CALLS, ENDS, OUTPUTS, Body, Git, Line, text_in
from self_evolve.hosts.common.history.events import Context, Event, Interrupt, Reply, SkillLoad, ToolResult, Turn
from self_evolve.hosts.common.history.protocol import Source
from self_evolve.hosts.common.history.translate import derived_key

OUR_THREAD_SOURCE = "self_evolve"
TOOL_ITEMS = {"CommandExecution", "FileChange", "McpToolCall", "DynamicToolCall", "CollabAgentToolCall"}

_INJECTED = re.compile(
    r"# AGENTS\.md instructions|<(?:environment_context|user_instructions|user_shell_command|user_action"
    r"|turn_aborted|subagent_notification|hook_prompt|skill)[ >]"
)
_EDITOR_CONTEXT = re.compile(r"# (?:Context from my IDE|Files mentioned by).*## My request for Codex:", re.DOTALL)
_SKILL = re.compile(r"<skill>\s*<name>(.+?)</name>")
_FOLDER = re.compile(r"<environment_context>.*?(?:<cwd>|Current working directory: )([^<\n]+)", re.DOTALL)


class Rollout:
    """The state of reading one rollout.

    The older dialect has no ids, and its forks copy history under new times. So in every dialect a prompt's key comes
    from its words and its place in the thread where the history began.
    """

    def __init__(self, source: Source) -> None:
        self._undated = source.modified
        self._timestamp: datetime | None = None
        self._context = Context(Path(source.path).name.partition(".")[0], "")
        self._meta: Body | None = None
        self._origin: tuple[str, int | None] = (self._context.session, None)
        self._calls = Calls()
        self._prompts = 0
        self._rolled_back = 0
        self._sent: set[int] = set()
        self._last_prompt = ("", "")
        self._last_reply = ""
        self._turn_key = ""
        self._calls_in_turn = 0
        self._skills_in_turn: set[str] = set()
        self._prompts_in_task: int | None = None
        self._just_denied = False

    def events(self, lines: Iterable[Line]) -> Iterator[Event]:
        announced = None
        for line in lines:
            if meta := self._meta:
                if meta.thread_source == OUR_THREAD_SOURCE:
                    return
                # A subagent's rollout starts with a copy of its parent's.
                own_start = meta.subagent_history_start_ordinal
                if own_start and line.ordinal is not None and line.ordinal < own_start:
                    continue
            self._timestamp = line.timestamp or self._timestamp
            for event in self._translate(line):
                if self._context is not announced:
                    if self._context != announced:
                        yield self._context
                    announced = self._context
                if type(event) is SkillLoad:
                    # A long skill is read in several pieces.
                    if event.name in self._skills_in_turn:
                        continue
                    self._skills_in_turn.add(event.name)
                elif type(event) is ToolResult and event.outcome == "denied":
                    self._just_denied = True
                yield event

    def _at(self) -> float:
        return self._timestamp.timestamp() if self._timestamp else self._undated

    def _translate(self, line: Line) -> Iterable[Event]:
        kind, body = line.kind, line.payload or line
        if kind in CALLS:
            self._calls_in_turn += 1
            self._just_denied = False
            key = derived_key("codex", self._turn_key or self._origin, self._calls_in_turn, body.call_id)
            return self._calls.begin(body, key, self._at())
        if kind in OUTPUTS:
            return self._calls.finish(body)
        if kind in ENDS:
            return self._calls.note_end(body)
        if kind == "message":
            return self._message(body, enveloped=line.payload is not None)
        if kind == "session_meta":
            self._begin_thread(body)
        elif kind == "turn_context":
            self._move(body.cwd)
        else:
            return self._item(body.item) if body.item else self._event(body)
        return ()

    def _item(self, item: Body) -> Iterable[Event]:
        if item.type == "UserMessage":
            return self._prompt(text_in(item.content), item.type)
        if item.type == "AgentMessage":
            return self._reply(text_in(item.content))
        return self._calls.note_end(item) if item.type in TOOL_ITEMS else ()

    def _event(self, body: Body) -> Iterator[Event]:
        match body.type:
            case "user_message":
                yield from self._prompt(body.message, body.type)
            case "agent_message":
                yield from self._reply(body.message)
            case "task_started":
                self._prompts_in_task = 0
            case "task_complete":
                self._prompts_in_task = None
            case "turn_aborted":
                if body.reason == "interrupted" and not self._just_denied:
                    yield Interrupt()
                self._prompts_in_task = None
                self._just_denied = False
            case "thread_rolled_back":
                self._rolled_back += body.num_turns

    def _begin_thread(self, meta: Body) -> None:
        # A fork of the older dialect goes on to copy the first line of each of its ancestors.
        copies_history = (self._meta or meta).history_mode != "paginated"
        if self._meta is None or (copies_history and not self._prompts):
            thread = (copies_history and meta.forked_from_id) or meta.id or self._context.session
            self._origin = (thread, meta.history_base.end_ordinal_exclusive if meta.history_base else None)
        if self._meta is None:
            self._meta = meta
            self._context = _context_of(meta, self._context.session)

    def _move(self, folder: str | None) -> None:
        if folder and folder != self._context.folder:
            if self._context.folder:  # Git is recorded only for the first folder.
                self._context = structs.replace(self._context, remote="", branch="", commit="")
            self._context = structs.replace(self._context, folder=folder)

    def _message(self, message: Body, *, enveloped: bool) -> Iterator[Event]:
        """Translates a message that the model saw. With envelopes, events repeat its prompts and replies."""
        if message.role == "user":
            text = text_in(message.content)
            if skill := _SKILL.match(text):
                yield SkillLoad(skill[1])
            elif not enveloped:
                if folder := _FOLDER.match(text):
                    self._move(folder[1])
                yield from self._prompt(text, message.type)
        elif message.role == "assistant" and not enveloped:
            yield from self._reply(text_in(message.content))

    def _prompt(self, text: str, record_type: str) -> Iterator[Turn]:
        text = text.strip()
        if context := _EDITOR_CONTEXT.match(text):
            text = text[context.end() :].strip()
        last_type, last_text = self._last_prompt
        if _INJECTED.match(text) or (text == last_text and last_type not in ("", record_type)):
            return
        point = hash((self._prompts - self._rolled_back, text))
        self._turn_key = derived_key("codex", self._origin, self._prompts, text)
        if not self._context.subagent:
            via: Literal["prompt", "mid-turn"] = "mid-turn" if self._prompts_in_task else "prompt"
            yield Turn(self._turn_key, self._at(), text, via, resent=point in self._sent)
        self._sent.add(point)
        self._prompts += 1
        if self._prompts_in_task is not None:
            self._prompts_in_task += 1
        self._last_prompt, self._last_reply = (record_type, text), ""
        self._calls_in_turn = 0
        self._skills_in_turn.clear()
        self._just_denied = False

    def _reply(self, text: str) -> Iterator[Reply]:
        if text and text != self._last_reply:
            self._last_reply = text
            yield Reply(text)


def _context_of(meta: Body, unnamed: str) -> Context:
    source = meta.source
    subagent = meta.thread_source == "subagent" or (isinstance(source, dict) and "custom" not in source)
    headless = (
        source in ("exec", "mcp")
        or meta.originator == "codex_exec"
        or meta.thread_source not in (None, "user", "subagent")
    )
    match source:
        case {"subagent": {"thread_spawn": {"parent_thread_id": str(parent)}}}:
            session = meta.session_id or parent
        case _:
            session = (subagent and (meta.session_id or meta.parent_thread_id)) or meta.id or unnamed
    git = meta.git or Git()
    recorded = (git.repository_url or "", git.branch or "", git.commit_hash or "")
    return Context(session, meta.cwd or "", headless, subagent, *recorded)
