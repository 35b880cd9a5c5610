"""Observations, and the lessons that they support."""

from typing import Literal

from msgspec import Struct

Kind = Literal["correction", "failure", "routine", "missed-skill"]
Author = Literal["offline", "model", "person", "agent", "agent-shell", "team"]
LEDGER = "ledger"
"""In place of a host, for what an agent reported and no transcript shows."""


class Observation(Struct, frozen=True):
    id: str
    project: str
    lesson: str | None
    kind: Kind
    origin: int
    """The turn, or for a failure the tool call."""
    host: str
    session: str
    at: float
    headless: bool
    excerpt: str
    """Empty once it has expired."""
    commands: tuple[str, ...]
    """Commands that the agent ran successfully: the fix, or the routine's steps."""
    skills: tuple[str, ...]
    """The skills that the session had loaded."""
    recorded: float
    echo: bool = False
    """A ledger line whose correction is also quoted from a transcript, and is counted there."""
    error: str = ""
    """Of a failure, one scrubbed line of output. It is untrusted, and expires with the excerpt."""
    cost: int = 1
    """Roughly what it took to put right, in the agent's steps. It ranks lessons."""


class ProjectLesson(Struct, frozen=True):
    id: str
    project: str
    kind: Kind
    title: str
    subject: str = ""
    """What makes two failures or two missed skills the same: the shape of the fix, or the skill's name."""
    author: Author = "offline"
    local: bool = False
    """It holds in this project alone, so it is never joined with another's."""
    worth_once: bool = False
    """A rule that the person asked to have kept, or a procedure that the model thought worth a draft at once."""
    global_lesson: str | None = None
    topic: str = ""
    """Set for a ledger's topic."""
    same_as: str | None = None
    """For a topic, the lesson from the transcripts that teaches the same thing."""
    ended: float = 0
    """When the person took the rule back. Only what they say after that supports it."""
    consolidated: bool = False
    """The model has compared it with the project's other lessons."""


class GlobalLesson(Struct, frozen=True):
    id: str
    kind: Kind
    title: str
    author: Author
    global_target: bool = False
    """It is about a global skill or about no project, so it is global even with one project's support."""


class Support(Struct, frozen=True):
    """What one session adds to one project lesson."""

    lesson: str
    host: str
    session: str
    observations: int
    recorded: float
    echoes: int
    cost: int
