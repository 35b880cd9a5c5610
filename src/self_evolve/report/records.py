"""The summary that `report` prints, and that the page and the control center show."""

from typing import Literal

from msgspec import Struct

from self_evolve.outcome.summary import Outcome

METHOD = (
    "A failure costs the time until the agent's next call, 2 minutes at most. A correction costs the work that "
    "followed it in that turn, 10 minutes at most. Tokens are those that the transcripts record for these spans, "
    "without cached input. Failing tests are not listed. Corrections are a floor: without a model, most are missed."
)


class Tally(Struct):
    sessions: int = 0
    turns: int = 0
    tool_calls: int = 0
    failed_tool_calls: int = 0
    interrupts: int = 0
    """The times that the person stopped the agent or refused a call."""
    corrections: int = 0

    @property
    def counts(self) -> tuple[int, ...]:
        """In the order of a table's columns."""
        return self.sessions, self.turns, self.tool_calls, self.failed_tool_calls, self.interrupts, self.corrections


class Row(Tally):
    name: str = ""
    """A week's Monday, a host or a project's folder."""


class Costly(Struct, frozen=True):
    title: str
    kind: Literal["failure", "correction"]
    cause: str
    """What it is, in words that quote nothing."""
    count: int
    sessions: int
    seconds: int
    tokens: int | None
    """None where the transcripts record none."""
    project: str
    """The folder of the project in which it came up most."""
    command: str
    projects: int = 1
    recommendation: str | None = None
    """The one that the command reviews."""
    lesson: str | None = None
    """The one that the command drafts."""


class Overhead(Struct, frozen=True):
    """What one host is told at the start of each session in one project."""

    project: str
    host: str
    instruction_tokens: int
    skill_tokens: int
    skills: int
    never_loaded: list[str]


class Report(Tally):
    first: str | None = None
    last: str | None = None
    """The days of the first and the last turn."""
    rework_seconds: int = 0
    """The work that followed all the corrections."""
    unread_by_model: int = 0
    """The turns in which only the offline reader has looked for corrections."""
    weeks: list[Row] = []
    hosts: list[Row] = []
    projects: list[Row] = []
    costliest: list[Costly] = []
    overhead: list[Overhead] = []
    changes: list[Outcome] = []
    unreadable: int = 0
    """The transcripts that could not be read to their end, or of which nothing could."""
    method: str = METHOD
    html: str | None = None
    """The page that was written. If the report is redacted, only its name."""
