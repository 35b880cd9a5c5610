"""The records of a measurement (verdicts and proofs), and replays and regression cases with their SQL."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from textwrap import wrap
from typing import Literal

from msgspec import Struct
from msgspec.structs import force_setattr

from self_evolve.store.database import Database
from self_evolve.store.rows import as_json, new_id, save, save_many, select
from self_evolve.text.sentences import one_line

Verdict = Literal["proven", "unproven", "harmful", "untestable", "untested"]
Grade = Literal["right", "wrong", "neither", "unknown"]
Part = Literal["wrote", "held-back", "reconstructed", "regression", "ordinary"]

PARTS: dict[Part, str] = {
    "wrote": "Incidents that wrote the lesson",
    "held-back": "Incidents held back",
    "reconstructed": "Incidents whose transcript is gone, on requests that a model wrote",
    "regression": "Stored regression cases",
    "ordinary": "Ordinary turns",
}
FOLLOWED_ONLY = "This shows only whether the rule is followed, and not whether following it helps."


class Tally(Struct, frozen=True):
    """The counts for one group of a proof's cases."""

    group: str
    cases: int
    families: int
    wrong_before: int
    wrong_after: int
    wins: int
    losses: int
    summary: str


class Proof(Struct, frozen=True):
    """The result of comparing two versions, with its method and counts."""

    kind: Literal["trigger", "behaviour"]
    verdict: Verdict
    reason: str
    method: str
    tested_on: str
    error_rate: float = 0.05
    """The most that the chance can be of `proven` for a change that does nothing."""
    cases: int = 0
    wins: int = 0
    losses: int = 0
    unknowns: int = 0
    before: float | None = None
    after: float | None = None
    p_value: float | None = None
    interval: tuple[float, float] | None = None
    """A 95% interval for the change in the pass rate."""
    origins: dict[str, int] = {}
    regressed: tuple[str, ...] = ()
    more_cases: int | None = None
    families: int = 0
    """The groups of cases that may pass or fail together. The test counts each once."""
    more_families: int | None = None
    tallies: tuple[Tally, ...] = ()
    notes: tuple[str, ...] = ()
    from_incidents: bool = False
    """It replayed the person's own incidents and ordinary turns."""

    def __post_init__(self) -> None:
        # Here, so that the proofs which earlier releases stored say it too.
        if self.is_followed_only and FOLLOWED_ONLY not in self.notes:
            force_setattr(self, "notes", (FOLLOWED_ONLY, *self.notes))

    @property
    def is_followed_only(self) -> bool:
        return self.kind == "behaviour" and not self.from_incidents and self.verdict != "untestable"

    @property
    def details(self) -> list[str]:
        return [*(tally.summary for tally in self.tallies), *self.notes]


class NextAction(Struct, frozen=True):
    text: str
    grade: Grade


class Replay(Struct, frozen=True):
    """One replayed moment, with what the agent did next before and after a change.

    It quotes one project's history, so it is kept apart from the proof, which may be global.
    """

    id: str
    recommendation: str
    project: str
    part: Part
    request: str
    happened: str
    """What the agent really did there."""
    how: Literal["fork", "prompt", "model"]
    before: NextAction
    after: NextAction
    recorded: float


class Check(Struct, frozen=True):
    """A test of an agent's first actions: a command that they must or must not hold, else a rubric for a judge."""

    must: str = ""
    must_not: str = ""
    rubric: str = ""
    incident: str = ""
    """What the person said after the mistake, or what failed and what then worked."""


class RegressionCase(Struct, frozen=True):
    """A request that once went wrong, kept with the applied change that is meant to fix it."""

    id: str
    project: str
    recommendation: str
    request: str
    expected: Check


def side_by_side(replays: Iterable[Replay], width: int) -> Iterator[tuple[str, list[str]]]:
    """Yields a heading and two columns for each incident, and for each other moment that went wrong with the change."""
    half = max(20, (width - 3) // 2)
    for one in replays:
        if one.part not in ("ordinary", "regression") or one.after.grade == "wrong":
            sides = (("Before", one.before), ("After", one.after))
            columns = ([f"{name}: {action.grade}", *wrap(action.text, half, max_lines=4)] for name, action in sides)
            rows = [f"{left:<{half}} │ {right}".rstrip() for left, right in zip_longest(*columns, fillvalue="")]
            happened = [one_line(f"At the time: {one.happened}", 2 * half)] if one.happened else []
            yield one_line(f"[{one.part}] {one.request}", 2 * half), happened + rows


def add_regression_case(db: Database, project: str, recommendation: str, request: str, expected: Check) -> None:
    save(db, "regression_cases", RegressionCase(new_id(), project, recommendation, request, expected))


def regression_cases(db: Database, target: str) -> list[RegressionCase]:
    """Returns the regression cases of the changes that are applied to that file."""
    query = """SELECT regression_cases.* FROM regression_cases
               JOIN recommendations ON recommendations.id = recommendation
               WHERE target = ? AND state = 'applied'"""
    return select(db, RegressionCase, query, (target,))


def copy_regression_cases(db: Database, source: str, heir: str) -> None:
    for case in select(db, RegressionCase, "SELECT * FROM regression_cases WHERE recommendation = ?", (source,)):
        add_regression_case(db, case.project, heir, case.request, case.expected)


def drop_regression_cases(db: Database, recommendation: str) -> None:
    db.execute("DELETE FROM regression_cases WHERE recommendation = ?", (recommendation,))


def replace_replays(db: Database, recommendation: str, replays: Sequence[Replay]) -> None:
    db.execute("DELETE FROM replays WHERE recommendation = ?", (recommendation,))
    save_many(db, "replays", replays)


def replays_of(db: Database, recommendation: str) -> list[Replay]:
    return select(db, Replay, "SELECT * FROM replays WHERE recommendation = ? ORDER BY rowid", (recommendation,))


def replays_in(db: Database, projects: Iterable[str]) -> list[Replay]:
    query = "SELECT * FROM replays WHERE project IN (SELECT value FROM json_each(?)) ORDER BY rowid"
    return select(db, Replay, query, (as_json(list(projects)),))
