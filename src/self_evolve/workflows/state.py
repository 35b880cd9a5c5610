"""How every workflow opens the state."""

from collections.abc import Iterator
from contextlib import contextmanager

from self_evolve.errors import Problem
from self_evolve.hosts.registry import agent_shell_variable
from self_evolve.store.database import Database, opened
from self_evolve.workflows.recovery import finish_purge_all, recover


@contextmanager
def open_state(*, create: bool = True) -> Iterator[Database]:
    """First finishes what a crash cut short."""
    finish_purge_all()
    with opened(create=create) as db:
        recover(db)
        yield db


def require_person(action: str) -> None:
    if variable := agent_shell_variable():
        raise Problem(
            "AGENT_SHELL",
            f"Only you can {action}, and {variable} shows that this is an agent's shell. Nothing was changed.",
            "Run the command in your own terminal.",
        )
