"""Finds the shell commands in a code-mode script, and the skills that a command reads."""

import re
import shlex
from itertools import groupby

_SCRIPT_COMMAND = re.compile(r"""\b(?:cmd|command)["']?\s*:\s*(["'`])((?:\\.|(?!\1)[^\\])*+)\1""", re.DOTALL)
_SCRIPT_TOOL = re.compile(r"\btools\.(\w+)\(")
_SCRIPT_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
_SHELL_FUNCTIONS = {"exec_command", "shell_command", "shell"}

_READERS = {"cat", "sed", "head", "tail", "nl", "less", "more", "bat", "awk", "type", "get-content", "gc"}
_SEPARATORS = ";&|()\n"
_SKILL_FILE = re.compile(r"([^/\\*?$]+)[/\\]SKILL\.md$")


def script_tools(script: str) -> list[str]:
    return _SCRIPT_TOOL.findall(script)


def script_commands(script: str) -> list[str]:
    """Returns the commands that the script spells out. One that it computes is not seen."""
    if _SHELL_FUNCTIONS.isdisjoint(script_tools(script)):
        return []
    return [_unescape(literal) for _, literal in _SCRIPT_COMMAND.findall(script)]


def _unescape(literal: str) -> str:
    def character(escape: re.Match[str]) -> str:
        name = escape[1]
        return chr(int(name[1:], 16)) if len(name) > 1 else {"n": "\n", "t": "\t", "r": "\r"}.get(name, name)

    # JavaScript spells a character beyond the basic plane as two escapes.
    return _SCRIPT_ESCAPE.sub(character, literal).encode("utf-16", "surrogatepass").decode("utf-16", "ignore")


def skills_read(command: str, folder: str) -> list[str]:
    """Returns the skills whose file the command prints, which is how Codex loads one. Searching or editing does not."""
    if "SKILL.md" not in command:
        return []
    skills = []
    for program, *arguments in _simple_commands(command):
        if program == "cd" and arguments:
            folder = arguments[-1]
        writes = any(word.startswith((">", "<<", "-i", "--in-place")) for word in arguments)
        if program.rpartition("/")[2].lower() in _READERS and not writes:
            paths = (f"{folder.rstrip('/')}/{word.removeprefix('./')}" for word in arguments)
            skills += [found[1] for path in paths if (found := _SKILL_FILE.search(path))]
    return skills


def _simple_commands(command: str) -> list[list[str]]:
    words = shlex.shlex(command, posix=True, punctuation_chars=_SEPARATORS)
    words.whitespace = " \t\r"
    words.whitespace_split = True
    # A backslash is far likelier to be part of a Windows path than an escape.
    words.escape = ""
    try:
        groups = groupby(words, key=lambda word: not word.strip(_SEPARATORS))
        return [list(group) for is_separator, group in groups if not is_separator]
    except ValueError:
        # The quotes do not balance, as in a here-document of prose.
        return []
