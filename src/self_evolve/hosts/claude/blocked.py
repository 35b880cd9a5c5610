"""Tells from its text that a call was blocked, for the releases of Claude Code that record no permission decision."""

import re

from self_evolve.hosts.claude.records import Row

_BLOCKED = re.compile(
    r"(?:<tool_use_error>)?(?:Error: )?(?:"
    r"PreToolUse:\S+ hook |Hook PreToolUse:\S+ denied|Execution stopped by PreToolUse hook|Blocked by hook"
    r"|\S+ operation blocked by hook|Permission denied by (?:PermissionRequest )?hook"
    r"|Claude requested permissions? to |Permission to use (?s:.*) (?:has been|was) (?:auto-)?denied"
    r"|Permission to (?:read|edit) .* has been denied|Permission for this action (?:has been|was) denied"
    r"|File is in a directory that is denied by your permission settings"
    r"|Agent type '.*' has been denied by permission rule"
    r"|(?:\w+ in|Output redirection to) '.*' was blocked(?:\. For security| by a deny rule))"
)
_TOOLS_WITH_KNOWN_ERRORS = {"shell", "Edit", "MultiEdit", "Write"}
_OWN_ERROR = re.compile(
    r"Exit code -?\d|<tool_use_error>|(?:Error: )?E[A-Z0-9]{3,}\b|Error calling tool|InputValidationError"
    r"|Command (?:timed out|failed|was (?:aborted|killed))|File has (?:been|not been) |String (?:to replace )?not found"
    r"|Failed to |No suitable shell|(?:Working directory|Path) \".*\" (?:no longer exists|does not exist)"
    r"|.*(?:is not a function|is not an object|Cannot read propert)|\s*\Z"
)
_FIRST_WITH_EXIT_CODE = (2, 0, 64)
"""The earliest release known to start every failed command's output with its exit code."""
_VERSION = re.compile(r"(\d{1,6})\.(\d{1,6})\.(\d{1,6})")


def reads_as_blocked(row: Row, tool: str, output: str) -> bool:
    """Whether the output is the host's wording for a blocked call, or is none of the tool's own errors."""
    if _BLOCKED.match(output):
        return True
    if row.permission_decision or tool not in _TOOLS_WITH_KNOWN_ERRORS or _OWN_ERROR.match(output):
        return False
    version = _VERSION.match(str(row.version))
    return version is not None and tuple(map(int, version.groups())) >= _FIRST_WITH_EXIT_CODE
