"""The base of each host's `model` module: the host as a model without tools, on the person's own login."""

import re
import shutil
import tempfile
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, TypeVar

import msgspec

from self_evolve.errors import Problem
from self_evolve.hosts.names import HOSTS
from self_evolve.models import failures
from self_evolve.models.base import Tier
from self_evolve.models.process import Finished, Variables, run_child

SYSTEM_PROMPT = (
    "You are a text-analysis function. You have no tools and nobody can answer a question. "
    "Follow the request, and reply with exactly what it asks for."
)
# A host runs a prompt that starts with / or ! as a command.
_OPENING = "Answer this request without using any tool.\n\n"

_Event = TypeVar("_Event")


@dataclass(frozen=True)
class Call:
    """One use of a host. Both folders are private and are deleted afterwards."""

    name: str
    program: str
    tier: Tier
    timeout: float
    scratch: Path
    folder: Path
    """The folder in which the host runs. It holds no project of the person's."""
    model: str | None = None
    """The model that the person named, for this call or for all."""
    effort: str | None = None
    started: float = field(default_factory=time.monotonic)
    cancelled: threading.Event = field(default_factory=threading.Event)

    def run(
        self,
        *arguments: str,
        stdin: str = "",
        variables: Variables | None = None,
        stop_at: re.Pattern[bytes] | None = None,
        hold_input_open: bool = False,
    ) -> Finished:
        """Runs the host's program. All runs share the call's one deadline."""
        return run_child(
            [self.program, *arguments],
            name=self.name,
            timeout=self.timeout,
            started=self.started,
            stdin=stdin,
            variables=variables,
            folder=self.folder,
            stop_at=stop_at,
            cancelled=self.cancelled,
            hold_input_open=hold_input_open,
        )


@dataclass
class Outcome:
    """The answer or the error in a host's output."""

    finished: Finished
    answer: str = ""
    used_tool: bool = False
    error: str = ""
    status: int | None = None
    """The provider's HTTP status, or 401 where the host says that nobody is logged in."""


@dataclass
class HostModel(ABC):
    model: str | None
    """The model that the person named, which then serves every tier."""

    program: ClassVar[str]
    usual_provider: ClassVar[str | None]
    how_to_log_in: ClassVar[str]
    aliases: ClassVar[tuple[str, ...]] = ()
    """The short names of models that the host resolves itself."""

    @abstractmethod
    def seems_logged_in(self) -> bool:
        """Whether files and variables show a login. Does not start the host."""

    @abstractmethod
    def ask(self, call: Call, prompt: str) -> Outcome: ...

    @property
    def name(self) -> str:
        return HOSTS[self.program]

    @property
    def destination(self) -> str:
        provider = f"the provider that your {self.name} is set up with"
        if self.usual_provider:
            provider += f" ({self.usual_provider}, unless you changed it)"
        return f"{self.model} at {provider}" if self.model else provider

    def prompt_room(self) -> int | None:
        return None

    def complete(
        self, prompt: str, *, tier: Tier, timeout: float, model: str | None = None, effort: str | None = None
    ) -> str:
        program = shutil.which(self.program)
        if not program:
            raise failures.not_found(self.name, f"there is no `{self.program}` on PATH")
        with tempfile.TemporaryDirectory(prefix="self-evolve-model-", ignore_cleanup_errors=True) as scratch:
            folder = Path(scratch, "empty")
            folder.mkdir()
            program = str(Path(program).absolute())
            call = Call(self.name, program, tier, timeout, Path(scratch), folder, model or self.model, effort)
            outcome = self.ask(call, _OPENING + prompt)
        if problem := self._problem(outcome, prompt):
            raise problem
        return outcome.answer.strip()

    def _problem(self, outcome: Outcome, prompt: str) -> Problem | None:
        exit_code = outcome.finished.exit_code
        if outcome.used_tool:
            return failures.used_tool(self.name)
        if outcome.error or exit_code:
            cause = "the call failed" if outcome.error else f"it exited with code {exit_code}"
            cause = failures.with_quote(cause, outcome.error or outcome.finished.stderr, prompt)
            return failures.from_status(self.name, outcome.status, cause, self.how_to_log_in)
        if not outcome.answer.strip():
            return failures.NoUsableAnswer(self.name, "it ended without an answer")
        return None


def option(flag: str, value: str | None) -> list[str]:
    """Returns `flag=value` as one word, so that a value which starts with a dash cannot pass for another flag."""
    return [f"{flag}={value}"] if value else []


def json_lines(output: str, event_type: type[_Event]) -> Iterator[_Event]:
    """Yields the events among a host's notices. Not `splitlines`, which also splits at U+2028 inside a string."""
    for line in output.split("\n"):
        with suppress(msgspec.DecodeError, RecursionError):
            yield msgspec.json.decode(line, type=event_type)
