"""One `learn`, `draft` or automatic pass: what it may read, and how many model calls it may make."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from self_evolve.control import blockers, boundary, limits, off_periods, projects
from self_evolve.control import settings as settings_store
from self_evolve.control.off_periods import OffPeriods
from self_evolve.control.projects import Project
from self_evolve.errors import Problem
from self_evolve.models.base import PROMPT_TOO_LONG, Model, Tier
from self_evolve.store import activity
from self_evolve.store.database import Database
from self_evolve.text.sentences import counted

Progress = Callable[[str, int, int], None]
"""A callback that takes the stage, how much of it is done, and how much there is."""

CALL_TIMEOUT = 300
_LEAST_ROOM = 6000
"""The smallest useful room, in characters. The instructions of a prompt take nearly that."""

Result = TypeVar("Result")


class OutOfCalls(Exception):
    """Raised when a limit is reached. What is left waits for the next run."""


def ends_the_run(problem: Problem) -> bool:
    """Whether the problem ends the run. Any other concerns one lesson or file, and the work goes on with the next."""
    return problem.code.startswith(("MODEL_", "AGENT_", "STATE_", "SUPERSEDED", "PURGED"))


class Run:
    def __init__(
        self,
        db: Database,
        *,
        since: float = 0,
        model: Model | None = None,
        max_calls: int | None = None,
        automatic: bool = False,
        deadline: float = math.inf,
        progress: Progress = lambda stage, done, total: None,
    ) -> None:
        self.db = db
        stored = settings_store.load(db)
        self.settings = replace(stored, evidence_from=boundary.brought_back(db, stored, stored.evidence_from))
        self.window = Window(boundary.in_force(db, stored) if automatic else since, stored.count_headless)
        self.model = model
        self.max_calls = max_calls
        self.automatic = automatic
        self.deadline = deadline
        self.progress = progress
        self.person_agrees: Callable[[], bool] = lambda: True
        self.calls = 0
        self.observations = 0
        self.skipped: dict[str, Problem] = {}
        """Why each project that this run leaves alone cannot be read, by id. Its turns wait for a later run."""
        self.unreadable: dict[str, Problem] = {}
        """The same by path, for folders whose project cannot be known until they can be read."""

    def require_permissions(self) -> None:
        for name, revoked in zip(self.settings.revoked, blockers.revocations(self.settings), strict=True):
            if name != "cross-repo":
                raise revoked.as_problem("Nothing was read.")

    @property
    def may_share(self) -> bool:
        return "cross-repo" not in self.settings.revoked

    @property
    def is_overdue(self) -> bool:
        return time.monotonic() >= self.deadline

    @cached_property
    def project_roots(self) -> list[str]:
        return projects.roots(self.db)

    def included_projects(self) -> list[Project]:
        excluded = {*off_periods.excluded_projects(self.db), *self.skipped}
        return [project for project in projects.every(self.db).values() if project.id not in excluded]

    @contextmanager
    def skipping_if_unreadable(self, project: str) -> Iterator[None]:
        """Skips the project for the rest of the run if one of its files cannot be used."""
        try:
            yield
        except OSError as error:
            self.skipped[project] = Problem.of(error)

    def off_periods_for(self, project: Project) -> OffPeriods:
        periods = off_periods.of_project(self.db, project.id)
        if self.automatic:
            periods = OffPeriods(periods.periods + boundary.doubtful_spans(self.settings, self.window.since))
        return periods.and_before(max(self.window.since, project.purged_at) if self.automatic else self.window.since)

    def storing(self) -> AbstractContextManager[None]:
        """Returns a transaction that fails if the person has switched something off since the run began."""
        return settings_store.transaction_in(self.db, self.settings.generation)

    def calls_left(self) -> float:
        if self.automatic:
            return 0 if self.is_overdue else settings_store.load(self.db).calls_per_hour - limits.calls_used(self.db)
        return math.inf if self.max_calls is None else self.max_calls - self.calls

    def may_call(self) -> bool:
        """Whether the person agrees to calls. If not, the run is offline from then on. Every call asks this first."""
        if not (agreed := self.person_agrees()):
            self.model = None
        return agreed

    def spend(self, calls: int, what: str) -> None:
        """Counts calls before they are made, so that a crash or a second process cannot overspend."""
        if self.calls_left() >= calls and not self.may_call():
            raise OutOfCalls
        with self.storing():
            if self.calls_left() < calls:
                raise OutOfCalls
            activity.record(self.db, "model-call", what, automatic=self.automatic)
        self.calls += calls

    @property
    def sends_error_lines(self) -> bool:
        """Whether error lines may be sent. Read afresh, since the person may have been asked after the run began."""
        return settings_store.load(self.db).error_lines == "sent"

    def prompt_room(self) -> int | None:
        return self.model.prompt_room() if self.model else None

    def within_room(self, call: Callable[[], Result]) -> Result:
        """Runs `call`, and again whenever a prompt that was too long has shown the model's room to be smaller."""
        while True:
            room = self.prompt_room()
            try:
                return call()
            except Problem as problem:
                if problem.code != PROMPT_TOO_LONG or not _LEAST_ROOM <= (self.prompt_room() or 0) < (room or math.inf):
                    raise

    def ask(self, prompt: str, tier: Tier) -> str:
        assert self.model is not None
        self.spend(1, f"Sent {counted(len(prompt), 'character')} to the model ({tier} tier).")
        return self.model.complete(prompt, tier=tier, timeout=CALL_TIMEOUT)


class Window(Struct, frozen=True):
    """The turns that a run may learn from."""

    since: float
    headless: bool
