"""One reply of an agent's model, in terms that all hosts share."""

import json
import re
import shlex
from itertools import groupby

from msgspec import Struct

_TOOLS_THAT_LOOK = {
    *("read", "view", "grep", "glob", "ls", "list", "list_dir", "read_file", "view_image", "skill", "toolsearch"),
    *("todowrite", "todoread", "taskcreate", "taskupdate", "update_plan", "report_intent"),
}
_LOOKING_COMMAND = re.compile(
    r"(?:ls|cat|head|tail|nl|wc|pwd|cd|echo|grep|rg|tree|stat|file|which|true|sed -n(?!.* -i)"
    r"|find(?!.* -(?:exec|execdir|ok|delete|fprint)\b)|git (?:status|log|diff|show|ls-files|rev-parse))(?: |$)"
)
_DISCARDED_OUTPUT = re.compile(r"\d?>\s*/dev/null|2>&1")
_SEPARATORS = ";&|\n"


class ToolUse(Struct, frozen=True):
    """A tool call."""

    action: str
    only_looks: bool
    skills: tuple[str, ...] = ()
    """The skills that it would load."""


class Step(Struct, frozen=True):
    tool_uses: tuple[ToolUse, ...]
    reply: str


def tool_use(tool: str, arguments: object) -> ToolUse:
    given = arguments if isinstance(arguments, dict) else {}
    if tool.lower() in ("bash", "powershell") and isinstance(command := given.get("command"), str):
        return shell_use(command)
    skill = given.get("skill") or given.get("name") if tool.lower() == "skill" else None
    text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    skills = (skill.strip().removeprefix("/"),) if isinstance(skill, str) else ()
    return ToolUse(f"{tool} {text}", tool.lower() in _TOOLS_THAT_LOOK, skills)


def shell_use(command: str, skills: tuple[str, ...] = ()) -> ToolUse:
    return ToolUse(command, _only_looks(command), skills)


def _only_looks(command: str) -> bool:
    """Whether the command only reads; in doubt, no. This decides what is reported, never what may run."""
    command = _DISCARDED_OUTPUT.sub("", command)
    if re.search(r"[>`]|[$<]\(", command):
        return False
    words = shlex.shlex(command, posix=True, punctuation_chars=_SEPARATORS)
    words.whitespace = " \t\r"
    words.whitespace_split = True
    try:
        groups = groupby(words, key=lambda word: not word.strip(_SEPARATORS))
        return all(_LOOKING_COMMAND.match(" ".join(group)) for is_separator, group in groups if not is_separator)
    except ValueError:
        return False
