"""Reads how a call ended from its output, which is often the only place where Codex says so."""

import re
from typing import Literal

from msgspec import Raw, Struct, field
from msgspec.json import Decoder

from self_evolve.hosts.common.history.jsonl import decode

Status = Literal["ok", "failed", "denied", "stopped", "blocked", "running"]

_HEADER = re.compile(r"(?:Command: |Chunk ID: |Wall time|Exit code: |Process |Script (?:completed|failed|running))")
_EXIT_CODE = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d+)", re.MULTILINE)
_RUNNING = re.compile(r"^(?:Process running with session|Script running with cell) ID (\w+)", re.MULTILINE)
_EXITED_WELL = re.compile(
    rb'"(?:(?:Chunk ID: |Wall time)[^\\"]*\\n)*(?:Exit code:|Process exited with code) 0\\n'
    rb'(?:(?:Wall time|Original token count|Total output lines)[^\\"]*\\n)*Output:'
)
_REJECTED = re.compile(r'(?:.{0,200}?|\w+ failed\b.*?\bRejected\(\\?"[\w ]*)rejected by user(?! approval settings)')
_BLOCKED_BY_HOOK = re.compile(r"(?:Command|Tool call) blocked by PreToolUse hook")
_BLOCKED = re.compile(
    rf"patch rejected: |approval policy is |approval required by policy|{_BLOCKED_BY_HOOK.pattern}"
    r"|This action was rejected due to unacceptable risk|.{0,200}?(?:blocked by policy|rejected by configuration)"
    r'|(?:\w+ failed|execution error)\b.*?\bRejected\(\\?"|`(?s:.+?)` rejected: '
)
_PLAIN_ERROR = re.compile(
    r"(?:err|error|failed|unable to|invalid|unsupported|unknown|(?:[\w/]+ ){1,2}(?:failed|error))\b", re.IGNORECASE
)
_AGENT_TOOLS = {"spawn_agent", "wait_agent", "close_agent", "resume_agent", "send_input"}
"""Tools that answer in JSON, unless they fail."""


class Ending(Struct, frozen=True):
    status: Status
    text: str = ""
    handle: str = ""
    """For a call that is still running, the id with which the model can ask about it."""


class _Metadata(Struct):
    exit_code: int | None = None


class _Report(_Metadata):
    output: str = ""
    chunk_id: str = ""
    session_id: int | None = None
    metadata: _Metadata = field(default_factory=_Metadata)


_REPORT = Decoder(_Report)


def exited_well(output: Raw) -> bool:
    """Whether the output's header reports exit code 0. The rest, most of a rollout, then need not be decoded."""
    return bool(_EXITED_WELL.match(output))


def ending_in(output: str, tool: str) -> Ending:
    if output.startswith("aborted"):
        return Ending("stopped")
    if output.startswith("{"):
        return _reported(output) or Ending("ok", output)
    if not _HEADER.match(output):
        failed = _PLAIN_ERROR.match(output) or (output and tool in _AGENT_TOOLS)
        return _refusal(output) or Ending("failed" if failed else "ok", output)
    header, _, body = output.partition("\nOutput:")
    body = body.strip()
    if running := _RUNNING.search(header):
        return Ending("running", handle=running[1])
    if header.startswith("Script failed"):
        error = body.rpartition("Script error:")[2].strip()
        return _refusal(error) or Ending("failed", error)
    if header.startswith("Script completed"):
        reports = (_reported(line) for line in body.split("\n") if line.startswith('{"chunk_id"'))
        # A script may catch the error of a blocked call, and print it.
        otherwise = Ending("blocked") if _BLOCKED_BY_HOOK.match(body) else Ending("ok", body)
        return next((report for report in reports if report and report.status != "ok"), otherwise)
    code = _EXIT_CODE.search(header)
    return Ending("failed" if code and code[1] != "0" else "ok", body)


def _reported(output: str) -> Ending | None:
    if not (report := decode(_REPORT, output.encode())):
        return None
    if report.chunk_id and report.exit_code is None and report.session_id is not None:
        return Ending("running", handle=str(report.session_id))
    return Ending("failed" if report.exit_code or report.metadata.exit_code else "ok", report.output)


def _refusal(error: str) -> Ending | None:
    if _REJECTED.match(error):
        return Ending("denied")
    return Ending("blocked") if _BLOCKED.match(error) else None
