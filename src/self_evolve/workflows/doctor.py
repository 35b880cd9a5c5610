"""`doctor`: runs the checks, adds what the stored history shows, and on request queues the repairs."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

from msgspec import Struct

from self_evolve.doctor.checks.cost import HostReport, host_report
from self_evolve.doctor.checks.usage import stored_usage
from self_evolve.doctor.findings import SEVERITIES, Finding, Severity
from self_evolve.doctor.queue import Unfixed, queue_repairs
from self_evolve.doctor.run import run_checks
from self_evolve.errors import Problem
from self_evolve.library.library import Library
from self_evolve.recommend.items import Item
from self_evolve.workflows.state import open_state


class CheckedSkill(Struct, frozen=True):
    name: str
    path: str
    description: str
    reach: str
    hosts: list[str]
    """The hosts that offer it to their model."""


class Checkup(Struct):
    skills: list[CheckedSkill]
    findings: list[Finding]
    hosts: list[HostReport]
    counts: dict[Severity, int]
    passed: bool
    """Whether there is no error and no warning."""
    sessions: int | None
    """How many the stored history holds. None where it was not consulted."""
    state_problem: str | None
    recommendations: list[Item] = []
    not_fixed: list[Unfixed] = []


def doctor(
    paths: Sequence[Path] = (), hosts: Collection[str] = (), ignored: Collection[str] = (), *, fix: bool = False
) -> Checkup:
    wanted = "Name a repository, a folder of skills or a SKILL.md."
    for path in paths:
        if not os.path.exists(path):  # noqa: PTH110
            raise Problem("NOT_FOUND", f"There is no {path}.", wanted)
        if not path.is_dir() and path.name.upper() != "SKILL.MD":
            raise Problem("INVALID_FLAG", f"{path} is not a SKILL.md.", wanted)
    only = list(dict.fromkeys(Path(os.path.abspath(path)) for path in paths))  # noqa: PTH100
    views = Library.without_state(Path(), only).host_views(hosts)
    usage, state_problem = None, None
    try:
        if not only:
            with open_state(create=False) as db:
                usage = stored_usage(db, Path.cwd())
    except Problem as problem:
        state_problem = f"{problem.message} {problem.suggestion}"
    findings = [finding for finding in run_checks(views, usage) if finding.code not in ignored]
    counts = {severity: sum(one.severity == severity for one in findings) for severity in SEVERITIES}
    checkup = Checkup(
        skills=[CheckedSkill(f.name, str(f.real), f.description, f.reach, views.listing(f)) for f in views.files],
        findings=findings,
        hosts=[host_report(views, host) for host in views.hosts],
        counts=counts,
        passed=not counts["error"] and not counts["warning"],
        sessions=len(usage.sessions) if usage else None,
        state_problem=state_problem,
    )
    if fix and any(finding.fixable for finding in findings):
        with open_state() as db:
            for result in queue_repairs(db, views, findings):
                if isinstance(result, Item):
                    checkup.recommendations.append(result)
                else:
                    checkup.not_fixed.append(result)
    return checkup
