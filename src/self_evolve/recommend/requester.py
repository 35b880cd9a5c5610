"""Who is asking for a change: the person, or an agent that runs the same command."""

from self_evolve.hosts.registry import agent_shell_variable
from self_evolve.learn.records import Author


def requester(otherwise: Author = "person") -> Author:
    """Returns the author of what was typed on this command line. An agent's words never pass for the person's."""
    return "agent-shell" if agent_shell_variable() else otherwise
