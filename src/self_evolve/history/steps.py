"""What the steps of an exchange did."""

import re

from self_evolve.history.exchanges import Step
from self_evolve.text.excerpts import cleaned
from self_evolve.text.memo import memoized_briefly
from self_evolve.text.shell import bare, is_quotable, only_looks, writes_files

_EDIT_TOOL = re.compile("edit|write|patch|create|replace|change", re.IGNORECASE)


def changes_files(step: Step) -> bool:
    return writes_files(step.subject) if step.tool == "shell" else is_edit_tool(step.tool)


@memoized_briefly
def is_edit_tool(tool: str) -> bool:
    return bool(_EDIT_TOOL.search(tool)) and "todo" not in tool.lower()


def working_commands(steps: list[Step]) -> list[str]:
    """Returns the commands that did something and succeeded, scrubbed, each once."""
    worked = (step.subject for step in steps if step.tool == "shell" and step.outcome == "ok")
    return list(dict.fromkeys(cleaned(bare(c)) for c in worked if not only_looks(c) and is_quotable(c)))


def ended_well(steps: list[Step]) -> bool:
    """Whether the last command that did something succeeded."""
    outcomes = (step.outcome for step in reversed(steps) if step.tool == "shell" and not only_looks(step.subject))
    return next(outcomes, "ok") == "ok"
