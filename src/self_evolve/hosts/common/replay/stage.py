"""The protocol of a stage: a scratch set-up of a host, in which nothing is installed, written or recorded."""

from collections.abc import Sequence
from typing import Protocol

from msgspec import Struct

from self_evolve.hosts.common.replay.conversation import Fork

CONCURRENT_TRIALS = 4
MOST_STEPS = 3
"""The most calls in one attempt. An agent that only looks around is asked to go on."""


class Staged(Struct, frozen=True):
    name: str
    content: bytes
    """Its SKILL.md. The stage keeps only what a host shows before it loads a skill, so nothing can run."""


class Attempt(Struct, frozen=True):
    """The first things that the agent tried to do. None of them was carried out."""

    actions: tuple[str, ...]
    """A shell command as it is; any other tool call as its name, then its arguments."""
    reply: str


class Stage(Protocol):
    """A host that sees the staged skills, and no installed skill of the same names.

    None stands for a trial that timed out or broke.
    """

    @property
    def calls(self) -> int:
        """The number of calls made on the person's login."""

    def why_hidden(self, name: str) -> str:
        """Returns why the host hides that skill's description from its model, and the remedy, or "". Asks no model."""

    def route(self, queries: Sequence[str]) -> list[tuple[str, ...] | None]:
        """Returns, for each query, the skills that the agent chose before it did anything else."""

    def act(self, prompts: Sequence[str]) -> list[Attempt | None]:
        """Returns, for each prompt, what the agent tried first."""

    def go_on(self, trials: Sequence[tuple[Fork, str]]) -> list[Attempt | None]:
        """Returns, for each conversation and the standing instructions to give with it, the agent's next reply."""
