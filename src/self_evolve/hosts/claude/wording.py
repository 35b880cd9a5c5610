"""Tells a person's words from the text that Claude Code writes in the user's name."""

import re

INTERRUPT = "[Request interrupted by user"
SKILL_BODY = "Base directory for this skill:"
COMMAND = ("<command-name>", "<command-message>")
COMMAND_CAVEAT = ("<local-command-caveat>", "Caveat: The messages below were generated")
REJECTED = (
    "The user doesn't want to proceed with this tool use",
    "Permission for this tool use was denied. The tool use was rejected",
)
CANCELLED = (INTERRUPT, "The user doesn't want to take this action right now")

_INJECTED = (
    *COMMAND,
    *COMMAND_CAVEAT,
    *("<local-command-", "<bash-input>", "<bash-stdout>", "<bash-stderr>", "<bash-notification>"),
    *("<task-notification>", "<teammate-message", "<user-prompt-submit-hook>", "<user-memory-input>"),
    *("This session is being continued from a previous conversation", "Stop hook feedback:", SKILL_BODY),
    *("Unknown slash command: ", "Unknown skill: ", INTERRUPT),
)
_TOOL_SEARCH_NOTE = "Tool loaded."
_ADDED_CONTEXT = re.compile(r"<(system-reminder|ide_\w+)>.*?(?:</\1>|\Z)", re.DOTALL)
# Releases keep adding wrappers, all of this form.
_WRAPPED = re.compile(r"<([a-z]+(?:-[a-z]+)+)[ >].*</\1>", re.DOTALL)
_NAME = re.compile(r"<command-name>/?(.*?)</command-name>")
_ARGUMENTS = re.compile(r"<command-args>(.*)</command-args>", re.DOTALL)
_FEEDBACK = re.compile(r"[Tt]he user (?:said|provided the following reason for the rejection):\s(.*)", re.DOTALL)
_NOTE_AFTER_FEEDBACK = "\n\nNote: The user's next message"


def typed_words(texts: list[str]) -> str:
    """Joins a message's text blocks, without what the host wrote."""
    if len(texts) == 1 and "<" not in (text := texts[0].strip()):
        return "" if _is_injected(text) else text
    stripped = (_ADDED_CONTEXT.sub("", text).strip() for text in texts)
    return "\n".join(text for text in stripped if text and not _is_injected(text))


def command_in(text: str) -> tuple[str, str]:
    """Returns the name and the arguments of a slash command."""
    name, arguments = _NAME.search(text), _ARGUMENTS.search(text)
    return name[1] if name else "", arguments[1].strip() if arguments else ""


def denial_feedback(output: str) -> str:
    found = _FEEDBACK.search(output)
    return typed_words([found[1].partition(_NOTE_AFTER_FEEDBACK)[0]]) if found else ""


def _is_injected(text: str) -> bool:
    return text.startswith(_INJECTED) or text == _TOOL_SEARCH_NOTE or bool(_WRAPPED.fullmatch(text))


def without_added_context(text: str) -> str:
    """Returns the text without the reminders that Claude Code adds, which may hold its instruction files."""
    return _ADDED_CONTEXT.sub("", text)
