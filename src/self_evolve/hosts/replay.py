"""Opens a stage on a real host."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

from self_evolve.errors import Problem
from self_evolve.hosts.registry import HOSTS
from self_evolve.hosts.stage import Stage, Staged


def open_stage(host: str, skills: Sequence[Staged], *, model: str | None = None) -> AbstractContextManager[Stage]:
    """`model` None is the person's usual one. Raises REPLAY_UNAVAILABLE if the host cannot be started."""
    raise Problem(
        "REPLAY_UNAVAILABLE",
        f"Could not replay on {HOSTS[host]}: it has no stage. Nothing was sent.",
        "Validate with the judge instead.",
    )
