"""The host-neutral things that happen in a transcript. They live in memory only.

Times are seconds since the epoch. A `key` names one event for good: it is the same on every read, and the same in a
fork, a resume, an archive or an export that copies the event, so that copied history counts once.
"""

from typing import Literal

from msgspec import Struct


class Context(Struct, frozen=True):
    """Where the events that follow took place. It comes before the first of them, and again when it changes."""

    session: str
    folder: str
    """The working directory, or "" where the transcript names none."""
    headless: bool = False
    """A script or another program wrote the prompts."""
    subagent: bool = False
    """A model wrote the prompts. Such prompts are never yielded as turns."""
    remote: str = ""
    """The git remote, where the host recorded one. It identifies a project whose folder is gone."""
    branch: str = ""
    commit: str = ""
    """The branch and the commit that were checked out, where the host recorded them. They stand in for a remote."""


class Turn(Struct, frozen=True):
    """Words that the person typed, without anything that the host wrapped around them."""

    key: str
    at: float
    text: str
    """Empty for an image alone, or a skill typed without arguments."""
    via: Literal["prompt", "mid-turn", "denial", "command"] = "prompt"
    """`denial` is the feedback given with a refused tool call; `command` is the arguments of a typed skill."""
    resent: bool = False
    """The same words were sent before from the same point of the conversation, as after a rewind."""
    side_channel: bool = False
    """A mid-turn prompt that the host stored inside another record, with no message of its own."""


class Reply(Struct, frozen=True):
    """Text that the agent showed to the person."""

    text: str


class ToolCall(Struct, frozen=True):
    key: str
    at: float
    tool: str
    """`shell` for every host's command tool, else the host's own name."""
    subject: str
    """The command line without a `bash -lc` wrapper, else the path, pattern or URL. Never a file's content."""


class ToolResult(Struct, frozen=True):
    call: str
    """The key of its `ToolCall`."""
    outcome: Literal["ok", "failed", "denied", "stopped"]
    """`denied`: the person refused it. `stopped`: it was interrupted or blocked, which is no failure."""
    error: str = ""
    """Of a failure, the start and end of its output and the line with the cause. Of `ok`, an error that a pipe hid."""
    blocked: bool = False
    """It did not run, because a hook, a permission rule, a policy or a plugin refused it. The outcome is `stopped`."""


class Interrupt(Struct, frozen=True):
    """The person stopped the agent. The stop that follows a denial is not another one."""


class SkillLoad(Struct, frozen=True):
    name: str


Event = Context | Turn | Reply | ToolCall | ToolResult | Interrupt | SkillLoad
