"""Totals of what a reader saw in one transcript."""

from collections.abc import Iterable

from msgspec import Struct

from self_evolve.hosts.common.history.events import Event, Interrupt, SkillLoad, ToolCall, ToolResult, Turn


class Counts(Struct):
    human_prompts: int = 0
    """Messages from the user, headless ones and repeats included. Not slash commands, nor words in another record."""
    tool_calls: int = 0
    failed_tool_calls: int = 0
    """Calls that the host reported as errors, those that a setting refused included. Not denials or interrupts."""
    interrupts: int = 0
    denials: int = 0
    skill_invocations: int = 0


def count(events: Iterable[Event]) -> Counts:
    counts = Counts()
    for event in events:
        match event:
            case Turn(via="prompt" | "mid-turn", side_channel=False):
                counts.human_prompts += 1
            case ToolCall():
                counts.tool_calls += 1
            case ToolResult(outcome="failed") | ToolResult(blocked=True):
                counts.failed_tool_calls += 1
            case ToolResult(outcome="denied"):
                counts.denials += 1
            case Interrupt():
                counts.interrupts += 1
            case SkillLoad():
                counts.skill_invocations += 1
    return counts
