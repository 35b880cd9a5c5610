"""The hook after a command. It runs only while some guard needs a command first, and notes that command's success."""

from self_evolve.guards.notes import PASSED
from self_evolve.hook.tool_call import ToolCall


def answer(host: str) -> str:
    asked = ToolCall(host)
    if asked.call.succeeded or asked.call.handle:
        asked.note_needed_runs(PASSED if asked.call.succeeded else asked.call.handle)
    return ""
