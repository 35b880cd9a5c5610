"""How every workflow opens the state."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from self_evolve.errors import Problem
from self_evolve.hosts.registry import agent_shell_variable
from self_evolve.store import recommendations
from self_evolve.store.database import Database, opened
from self_evolve.store.folder import lock


@contextmanager
def open_state(*, create: bool = True) -> Iterator[Database]:
    """First settles a write that a crash cut short, unless it is still going on or the state is read-only."""
    with opened(create=create) as db:
        if recommendations.in_states(db, ["applying", "undoing"]):
            from self_evolve.apply.writer import settle_interrupted

            with suppress(TimeoutError, Problem, sqlite3.OperationalError), lock("writer", timeout=0):
                settle_interrupted(db)
        yield db


def require_person(action: str) -> None:
    if variable := agent_shell_variable():
        raise Problem(
            "AGENT_SHELL",
            f"Only you can {action}, and {variable} shows that this is an agent's shell. Nothing was changed.",
            "Run the command in your own terminal.",
        )
