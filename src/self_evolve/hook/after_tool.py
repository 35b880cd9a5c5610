"""The hook after a command. It runs only while some guard needs a command first, and notes that command's success."""

from self_evolve.guards.notes import PASSED
from self_evolve.hook.tool_call import ToolCall


def answer(host: str) -> str:
    asked = ToolCall(host)
    call = asked.call
    if call.command and (call.succeeded or call.handle):
        asked.note_needed_runs(PASSED if call.succeeded else call.handle)
    elif call.succeeded and call.handle:
        asked.notes.note_good_end(call.handle)
    return ""
