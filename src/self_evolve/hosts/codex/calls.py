"""Joins each Codex tool call with the records that tell how it ended."""

import re
from collections.abc import Iterator

from msgspec import Struct
from msgspec.json import Decoder

from self_evolve.hosts.codex.commands import script_commands, script_tools, skills_read
from self_evolve.hosts.codex.outputs import Ending, ending_in, exited_well
from self_evolve.hosts.codex.records import HOSTED_CALLS, Body, text_in
from self_evolve.hosts.common.history.events import Event, SkillLoad, ToolCall, ToolResult
from self_evolve.hosts.common.history.jsonl import decode
from self_evolve.hosts.common.history.translate import (
    Arguments,
    command_line,
    failure,
    may_hide_an_error,
    patched_file,
    subject_of,
    success,
)

SHELL_TOOLS = {"exec_command", "shell_command", "shell", "container.exec", "local_shell"}
POLLING_TOOLS = {"write_stdin", "wait"}
SCRIPT_TOOL = "exec"
MOST_OPEN_CALLS = 1000
"""A limit on the calls that never ended, since each poll is compared with all of them."""

_OK = Ending("ok")
_POLLED = re.compile(r"""\b(?:session|cell)_id["']?\s*:\s*["']?(\w+)""")
_TOOL_SERVER_ERROR = re.compile(rb'\A\{\s*"Err"|"isError":\s*true')


class _Arguments(Arguments):
    workdir: object = None


_ARGUMENTS = Decoder(_Arguments)


class _Call(Struct):
    key: str
    tool: str
    commands: list[str]
    skills: list[str]
    is_script: bool
    polls: str
    """The handle of the running call that this one asks about."""
    ending: Ending | None = None
    handle: str = ""


class Calls:
    def __init__(self) -> None:
        self._open: dict[str, _Call] = {}
        self._ended_handles: set[str] = set()

    def begin(self, body: Body, key: str, at: float) -> Iterator[Event]:
        tool = body.name or body.type.removesuffix("_call")
        given = body.input or text_in(body.arguments)
        is_script = tool == SCRIPT_TOOL and body.type == "custom_tool_call"
        arguments = (None if body.input else decode(_ARGUMENTS, given.encode() or bytes(body.action))) or _Arguments()
        if is_script:
            commands = script_commands(given)
            tool = "shell" if commands else next(iter(script_tools(given)), tool)
        elif tool in SHELL_TOOLS:
            tool, commands = "shell", [subject_of(arguments, shell=True)]
        else:
            commands = []
        yield ToolCall(key, at, tool, "\n".join(commands) or subject_of(arguments) or patched_file(given))
        if body.type in HOSTED_CALLS:
            yield failure(key, "") if body.status == "failed" else ToolResult(key, "ok")
            return
        folder = arguments.workdir if isinstance(arguments.workdir, str) else ""
        skills = [skill for command in commands for skill in skills_read(command, folder)]
        polled = _POLLED.search(given) if tool in POLLING_TOOLS else None
        call = _Call(key, tool, commands, skills, is_script, polled[1] if polled else "")
        self._open[body.call_id or body.id or ""] = call
        if len(self._open) > MOST_OPEN_CALLS:
            del self._open[next(iter(self._open))]

    def note_end(self, end: Body) -> Iterator[Event]:
        """Notes an item or an `*_end` event. It comes before the output, unless the command outlived its call."""
        call_id = end.call_id or end.id or ""
        if call_id not in self._open:
            call_id = self._script_that_ran(command_line(end.command))
        if end.source == "user_shell" or not (call := self._open.get(call_id)):
            return
        if call.ending is None or call.ending.status == "ok":
            call.ending = _ending_of(end)
        if call.is_script:
            call.skills += skills_read(command_line(end.command), "")
        if call.handle:
            yield from self._close(call_id, call.ending)

    def finish(self, body: Body) -> Iterator[Event]:
        call_id = body.call_id or ""
        if not (call := self._open.get(call_id)):
            return
        needs_text = (call.ending and call.ending.status != "ok") or any(map(may_hide_an_error, call.commands))
        ending = _OK if not needs_text and exited_well(body.output) else ending_in(text_in(body.output), call.tool)
        if call.polls:
            yield from self._finish_poll(call_id, call, ending)
        elif call.ending or ending.status != "running":
            yield from self._close(call_id, _combined(call.ending, ending))
        else:
            call.handle = ending.handle

    def _finish_poll(self, call_id: str, poll: _Call, ending: Ending) -> Iterator[Event]:
        """Closes a poll and the command that it saw end. A failure there is the command's, and not the poll's."""
        if ending.status != "running":
            if polled := next((id_ for id_, call in self._open.items() if call.handle == poll.polls), ""):
                yield from self._close(polled, ending)
            elif poll.polls not in self._ended_handles:
                yield from self._close(call_id, ending)
                return
        yield from self._close(call_id, _OK)

    def _script_that_ran(self, command: str) -> str:
        """Finds the open script that ran the command. In code mode an item has an id of its own, and may come late."""
        for call_id, call in reversed(self._open.items()):
            if call.is_script and (command in call.commands or not (call.commands or call.handle or call.polls)):
                return call_id
        return ""

    def _close(self, call_id: str, ending: Ending) -> Iterator[Event]:
        call = self._open.pop(call_id)
        if call.handle:
            self._ended_handles.add(call.handle)
        if ending.status == "failed":
            yield failure(call.key, ending.text)
        elif ending.status == "blocked":
            yield ToolResult(call.key, "stopped", blocked=True)
        elif ending.status == "ok" and ending.text:
            yield success(call.key, "\n".join(call.commands), ending.text)
        elif ending.status != "running":
            yield ToolResult(call.key, ending.status)
        for skill in call.skills:
            # The file may have been printed before another part of the command failed.
            if ending.status == "ok" or f"name: {skill}" in ending.text:
                yield SkillLoad(skill)


def _ending_of(end: Body) -> Ending:
    if end.status == "declined":
        return Ending("denied", text_in(end.stderr).strip())
    if end.status == "failed" or end.exit_code or end.success is False or _TOOL_SERVER_ERROR.search(end.result):
        return Ending("failed", text_in(end.aggregated_output))
    return _OK


def _combined(recorded: Ending | None, printed: Ending) -> Ending:
    """Joins two accounts of an ending. The host's record wins, but may lack text or misname a setting's refusal."""
    if recorded is None or printed.status == "blocked":
        return printed
    if recorded.status == "ok":
        return recorded if printed.status == "running" else printed
    # A person's refusal is printed in the host's fixed words. Any others are a hook's reason.
    if recorded.status == "denied" and printed.text and printed.text == recorded.text:
        return Ending("blocked")
    if recorded.status == "failed" and printed.status in ("stopped", "denied"):
        return printed
    return Ending(recorded.status, recorded.text or printed.text)
