"""Turns the messages of one OpenCode session into events."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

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
from self_evolve.hosts.common.history.protocol import Skipped
from self_evolve.hosts.common.history.translate import failure, folder_name, may_hide_an_error, subject_of, success
from self_evolve.hosts.opencode.blocked import is_from_plugin
from self_evolve.hosts.opencode.commands import Commands
from self_evolve.hosts.opencode.records import Entry, Message, Part, Session, State

KNOWN_PARTS = {
    *("text", "tool", "file", "reasoning", "step-start", "step-finish"),
    *("patch", "snapshot", "compaction", "agent", "subtask", "retry"),
}
OWN_SHELL_COMMAND = "The following tool was executed by the user"
REJECTED = "The user rejected permission"
REFUSED_BY_RULE = "The user has specified a rule"
ABORTED = ("Tool execution aborted", "The user dismissed this question")

# The last match counts, so that no part of a skill's body can pass for the person's words.
_TYPED_SKILL = re.compile(r"(?:.*\n)?Base directory for this skill: ([^\n]+)\n?[^\n]*(.*)", re.DOTALL)


def events(session: Session, root: Session, entries: Iterable[Entry], skipped: Skipped) -> Iterator[Event]:
    """Yields the session's events. `root` is the one that the person started: `session`, unless it is a subagent's."""
    headless = any(rule.permission == "question" and rule.action == "deny" for rule in root.permission or ())
    subagent = session.parent_id is not None
    context = Context(root.parent_id or root.id, session.directory, headless and not root.parent_id, subagent)
    yield context
    commands = Commands(session)
    own_shell_command = False
    last_words = replayed_words = None
    for message, parts in entries:
        # These are undone, and the next prompt deletes them.
        if session.revert and message.id == session.revert.message_id:
            return
        # A fork copies its parent's messages under new ids, but with their old times.
        if 0 < message.time.created < session.time.created:
            continue
        for part in parts:
            if part.type not in KNOWN_PARTS:
                skipped.note_unknown(part.type)
        if message.role == "assistant":
            if not own_shell_command:
                yield from _answer(message, parts, context)
            own_shell_command = False
        elif message.role == "user":
            own_shell_command = any(part.synthetic and part.text == OWN_SHELL_COMMAND for part in parts)
            words, logged = _words(parts), commands.was_logged(message)
            if words is not None and words != replayed_words and not subagent:
                last_words = words
                yield from _prompt(message, words, commands.arguments(message, words), logged, context)
            # After compacting a conversation that overflowed, the host sends the last prompt again.
            replayed_words = last_words if any(part.overflow for part in parts) else None
        else:
            skipped.note_unknown(message.role)


def _words(parts: list[Part]) -> str | None:
    typed = [part for part in parts if part.type in ("text", "file") and not (part.synthetic or part.ignored)]
    return "\n".join(part.text for part in typed if part.text).strip() if typed else None


def _prompt(message: Message, words: str, arguments: str | None, logged: bool, context: Context) -> Iterator[Event]:
    key, at = f"opencode:{message.id}", message.time.created / 1000
    if skill := _TYPED_SKILL.fullmatch(words):
        # In a template's expansion, a skill's closing lines may be no more than a command's output.
        yield Turn(key, at, skill[2].strip() if arguments is None else "", "command")
        yield SkillLoad(folder_name(unquote(skill[1])))
    elif logged or arguments is not None:
        yield Turn(key, at, arguments or "", "command")
    elif context.headless and len(words) > 1 and words[0] == words[-1] == '"':
        # `opencode run` quotes an argument that has spaces.
        yield Turn(key, at, words[1:-1].replace('\\"', '"'))
    else:
        yield Turn(key, at, words)


def _answer(message: Message, parts: list[Part], context: Context) -> Iterator[Event]:
    is_summary = bytes(message.summary) == b"true"
    denied = False
    for part in parts:
        if part.type == "text" and part.text and not (is_summary or part.synthetic):
            yield Reply(part.text)
        elif part.type == "tool":
            shell = part.tool == "bash"
            subject = subject_of(part.state.input, shell=shell)
            call = ToolCall(
                f"opencode:{part.id}", message.time.created / 1000, "shell" if shell else part.tool, subject
            )
            yield call
            if part.state.status == "completed":
                yield from _completion(call, part.state)
            elif part.state.status == "error":
                denied |= part.state.error.startswith(REJECTED)
                yield from _error(call, part.state, context)
    # Stopping a subagent stops its parent too, and is counted there.
    if message.error and message.error.name == "MessageAbortedError" and not (denied or context.subagent):
        yield Interrupt()


def _completion(call: ToolCall, state: State) -> Iterator[Event]:
    exit_code = state.metadata.exit if state.metadata and call.tool == "shell" else 0
    if exit_code is None:
        yield ToolResult(call.key, "stopped")
    elif exit_code or call.tool == "invalid":
        yield failure(call.key, string_in(state.output))
    elif call.tool == "shell" and may_hide_an_error(call.subject):
        yield success(call.key, call.subject, string_in(state.output))
    else:
        yield ToolResult(call.key, "ok")
        if call.tool == "skill":
            yield SkillLoad(call.subject)


def _error(call: ToolCall, state: State, context: Context) -> Iterator[Event]:
    error = state.error
    # A headless run refuses every request for permission, in the same words as a person.
    if error.startswith(REJECTED) and not context.headless:
        yield ToolResult(call.key, "denied")
        if feedback := error.partition("following feedback: ")[2].strip():
            yield Turn(f"{call.key}:feedback", call.at, feedback, "denial")
    elif error.startswith((REJECTED, REFUSED_BY_RULE)):
        yield ToolResult(call.key, "stopped", blocked=True)
    elif error.startswith(ABORTED):
        yield ToolResult(call.key, "stopped")
    elif is_from_plugin(call.tool, state):
        yield ToolResult(call.key, "stopped", blocked=True)
    else:
        yield failure(call.key, error)
