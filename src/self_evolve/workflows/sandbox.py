"""What an agent is told when its sandbox cannot write the state: the command to pass on to the person."""

import shutil
from pathlib import Path

from self_evolve.errors import Problem
from self_evolve.hosts.common.plugin.protocol import launcher_path
from self_evolve.hosts.registry import agent_shell_variable
from self_evolve.text.commands import command_line


def is_sandboxed(problem: Problem) -> bool:
    return problem.code == "STATE_UNWRITABLE" and agent_shell_variable() is not None


def persons_command(*words: str) -> str:
    """Returns the command as the person can paste it into a terminal that is in any folder."""
    run = command_line(*words)
    if not shutil.which("self-evolve") and launcher_path().exists():
        run = command_line(launcher_path(), *words, program="sh")
    return f"{command_line(Path.cwd(), program='cd')} && {run}"


def handed_over(problem: Problem, words: list[str]) -> Problem:
    """Returns the problem with advice that fits a sandbox. The person would never see another state folder."""
    advice = f"An agent's sandbox cannot do this. Run it in your own terminal: {persons_command(*words)}"
    return Problem(problem.code, problem.message, advice) if is_sandboxed(problem) else problem
