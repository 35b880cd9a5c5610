"""The hook before a command or an edit: it stops the call with a guard's message, or prints nothing."""

from self_evolve.guards.in_force import Accepted, reason_for
from self_evolve.guards.match import edits_files
from self_evolve.guards.notes import PASSED, append
from self_evolve.guards.places import INSISTED, STOPPED, counts_path
from self_evolve.hook.tool_call import ToolCall


def answer(host: str) -> str:
    """Returns what the hook prints. A stop is noted first: one that cannot be would never yield, so it is not made."""
    asked = ToolCall(host)
    notes = asked.notes

    def has_passed(guard: Accepted) -> bool:
        return any(run == PASSED or asked.host.has_succeeded(asked.payload, run) for run in notes.runs(guard.key))

    objecting = asked.concerned.stopping(has_passed)
    repeated = [guard for guard, what in objecting if notes.was_just_stopped(guard.key, what)]
    stopping = [(guard, what) for guard, what in objecting if guard.always or guard not in repeated]
    for guard, what in stopping:
        notes.note_stop(guard.key, what)
        _count(asked, guard, (INSISTED if guard in repeated else b"") + STOPPED)
    if stopping:
        import json

        return json.dumps(asked.host.refusal(reason_for([guard for guard, _ in stopping])))
    for guard, what in objecting:
        notes.forget_stop(guard.key, what)
        _count(asked, guard, INSISTED)
    _note_going_ahead(asked)
    return ""


def _note_going_ahead(asked: ToolCall) -> None:
    """Once the agent has edited on, or has run the command as a guard wants it, a stopped command is no repeat."""
    line, guards = asked.concerned.line, [guard for guard, _ in asked.concerned.guards if guard.pattern.command]
    is_an_edit = bool(asked.call.paths) or edits_files(line)
    asked.notes.forget_stops([guard.key for guard in guards if is_an_edit or guard.pattern.is_about(line)])
    for guard in guards:
        if is_an_edit and guard.pattern.needs:
            asked.notes.forget_runs(guard.key)
    if asked.call.handle:
        asked.note_needed_runs(asked.call.handle)


def _count(asked: ToolCall, guard: Accepted, events: bytes) -> None:
    if guard.is_counted:
        append(counts_path(asked.state, guard.project, guard.key), events)
