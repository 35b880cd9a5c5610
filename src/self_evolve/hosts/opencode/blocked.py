"""Tells a call that a plugin blocked from one that failed.

A plugin blocks a call by throwing an error, and OpenCode stores that exactly as it stores a tool's own. So it can be
told only for the tools whose own errors are known.
"""

import re

from self_evolve.hosts.opencode.records import State

_TOOLS_WITH_KNOWN_ERRORS = {"shell", "read", "edit", "write", "apply_patch"}
_OWN_ERROR = re.compile(
    r"(?:Error: )?(?:"
    # Of the arguments, the runtime or the system.
    r".{0,60}\b(?:invalid|bad) arguments|Invalid (?:input|timeout)|\w+ is required|Tool execution "
    r"|Failed to |(?:\w+Error|NotFound|PermissionDenied|BadResource|BadArgument|AlreadyExists|Busy|Unknown): "
    r"|.*\b(?:E(?:NOENT|ACCES|PERM|ISDIR|NOTDIR|EXIST|ROFS|NOSPC|MFILE|BUSY|LOOP|NAMETOOLONG|2BIG)|posix_spawn)\b"
    # Of the file tools.
    r"|File (?:.* )?(?:not found|has been modified)|Cannot read binary file|Offset \d+ is out of range"
    r"|offset must be|Path is a directory|You must read (?:the )?file|.*\boldString\b|Refusing replacement"
    r"|apply_patch verification failed|patch rejected: empty patch|No files were modified|\s*\Z)"
)


def is_from_plugin(tool: str, state: State) -> bool:
    """Whether a plugin threw the call's error. A call with metadata had begun to run, so none did."""
    return tool in _TOOLS_WITH_KNOWN_ERRORS and state.metadata is None and not _OWN_ERROR.match(state.error)
