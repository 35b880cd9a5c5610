"""The records of a measurement (verdicts and proofs), and regression cases with their SQL."""

from typing import Literal

from msgspec import Struct

from self_evolve.store.database import Database
from self_evolve.store.rows import new_id, save, select

Verdict = Literal["proven", "unproven", "harmful", "untestable", "untested"]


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


class Check(Struct, frozen=True):
    """A test of an agent's first actions: a command that they must or must not hold, else a rubric for a judge."""

    must: str = ""
    must_not: str = ""
    rubric: str = ""


class RegressionCase(Struct, frozen=True):
    """A request that once went wrong, kept with the applied change that is meant to fix it."""

    id: str
    project: str
    recommendation: str
    request: str
    expected: Check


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
