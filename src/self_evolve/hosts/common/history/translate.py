"""What every reader needs to turn a host's records into events."""

import re
from hashlib import blake2b

from msgspec import Struct, field

from self_evolve.hosts.common.history.events import ToolResult
from self_evolve.text.causes import HIDDEN_BY_A_PIPE, named_cause

MAX_ERROR_CHARS = 600
_GAP = "\n…\n"
_SHELL = re.compile(r"(?:.*[/\\])?(?:(?:ba|z|da)?sh|pwsh|powershell|cmd)(?:\.exe)?", re.IGNORECASE)
_SCRIPT_FLAGS = {"-c", "-lc", "-Command", "/c"}
_PATCHED_FILE = re.compile(r"\*\*\* (?:Add|Update|Delete) File: (.+?)(?:\n|\\n|$)")


class Arguments(Struct, gc=False):
    """The arguments that can be a call's subject. Anyone can add a tool, so each may be of any type."""

    command: object = None
    cmd: object = None
    file_path: object = None
    file_path_camel: object = field(default=None, name="filePath")
    notebook_path: object = None
    pattern: object = None
    path: object = None
    url: object = None
    query: object = None
    skill: object = None
    name: object = None


AnyArguments = Arguments | str | list[object] | None


def command_line(command: object) -> str:
    """Returns a command, given as a line or as an argument list, without the shell that was started to run it."""
    if not isinstance(command, list):
        return command if isinstance(command, str) else ""
    words = [str(word) for word in command]
    if len(words) >= 3 and words[-2] in _SCRIPT_FLAGS and _SHELL.fullmatch(words[0]):
        return words[-1]
    return " ".join(words)


def subject_of(arguments: AnyArguments, *, shell: bool = False) -> str:
    if not isinstance(arguments, Arguments):
        return patched_file(arguments) if isinstance(arguments, str) else ""
    if shell:
        return command_line(arguments.command or arguments.cmd)
    subject = (
        arguments.file_path
        or arguments.file_path_camel
        or arguments.notebook_path
        or arguments.pattern
        or arguments.path
        or arguments.url
        or arguments.query
        or arguments.skill
        or arguments.name
    )
    return subject if isinstance(subject, str) else ""


def patched_file(patch: str) -> str:
    found = _PATCHED_FILE.search(patch)
    return found[1] if found else ""


def failure(call: str, output: str) -> ToolResult:
    """Returns a failed result with the start and end of the output, and a line between them that names the cause."""
    error = output.strip()
    if len(error) > MAX_ERROR_CHARS:
        kept = (MAX_ERROR_CHARS - len(_GAP)) // 2
        # Words are kept whole, because the scrubber would not recognise what is left of a secret that was cut.
        start, end = _after_first_word(error[kept::-1])[::-1], _after_first_word(error[-kept - 1 :])
        cause = named_cause(error)
        between = [cause.line] if cause and cause.line not in start and cause.line not in end else []
        error = _GAP.join([start, *between, end])
    return ToolResult(call, "failed", error)


def may_hide_an_error(command: str) -> bool:
    """Whether the command has a pipe. In `make test | tail`, the exit code is that of `tail`."""
    return "|" in command


def success(call: str, command: str, output: str) -> ToolResult:
    """Returns a successful result, with the error line that a pipe hid, if there is one."""
    cause = named_cause(output) if may_hide_an_error(command) else None
    return ToolResult(call, "ok", cause.line if cause and cause.kind in HIDDEN_BY_A_PIPE else "")


def _after_first_word(text: str) -> str:
    return text.lstrip() if text[0].isspace() else "".join(text.split(maxsplit=1)[1:])


def folder_name(path: str) -> str:
    """Returns the last part of a path from any system, which need not be this one."""
    return re.split(r"[/\\]", path.strip().rstrip("/\\"))[-1]


def derived_key(host: str, *facts: object) -> str:
    """Returns a key for an event to which the host gives no lasting id."""
    return f"{host}:{blake2b(repr(facts).encode(), digest_size=16).hexdigest()}"
